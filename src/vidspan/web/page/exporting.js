// The export dialog. An export is a job, whose file is downloaded when it is ready.

import { answerTo, byId, counted, fill, save } from "./dom.js";
import { startJob } from "./jobs.js";

const spanOf = ({ video, start, end }) => ({ video: video.id, start, end });

/** Takes a result, a label or a select. Each keeps its own query. */
export const forServer = ({ video, start, end, query, score, said, written, parts = [] }) =>
  ({ ...spanOf({ video, start, end }), name: video.title, query: query || null, score, said, written, parts: parts.map(spanOf) });

export const download = (moments, settings) => startJob("export", { format: "clips", moments: moments.map(forServer), ...settings });

/** `choices` maps names to lists of moments, or to the addresses of files that are ready made. */
export async function offerExport(choices, settings) {
  const offered = Object.entries(choices).filter(([, items]) => items.length);
  if (!offered.length) return;
  const [which, format, pad, copy] = ["which", "format", "pad", "copy"].map((name) => byId(`export-${name}`));
  const isFile = (items) => typeof items === "string";
  const text = ([name, items]) => (isFile(items) ? name : `${name} (${counted(items.length, "moment")})`);
  const chosen = () => offered[which.value][1];
  fill(which, offered.map((choice, index) => [String(index), text(choice)]), "0");
  which.onchange = format.onchange = () => {
    for (const field of [format, pad]) field.parentElement.hidden = isFile(chosen());
    copy.parentElement.hidden = isFile(chosen()) || format.value !== "clips";
  };
  which.onchange();
  if (!(await answerTo(byId("export")))) return;
  if (isFile(chosen())) return save(chosen());
  await download(chosen(), { ...settings, format: format.value, pad: Number(pad.value), stream_copy: copy.checked && !copy.parentElement.hidden });
}
