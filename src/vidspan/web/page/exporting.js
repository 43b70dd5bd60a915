// The export dialog. An export is a job, whose file is downloaded when it is ready.

/** @import { Chosen, Span, VideoRef } from "./types.js" */
import { answerTo, dialogById, fill, inputById, save, selectById } from "./dom.js";
import { startJob } from "./jobs.js";
import { counted } from "./text.js";

/** @param {Span & { video: VideoRef }} part */
const spanOf = ({ video, start, end }) => ({ video: video.id, copy_id: video.copy_id, start, end });

/** @param {Chosen} moment A result, a label or a select. Each keeps its own query. */
export function forServer(moment) {
  const { video, query, score, said, written, parts = [] } = moment;
  const about = { name: video.title, query: query || null, score, said, written };
  const { peak, verified, accepted, matched, region, copies } = moment;
  const found = { peak, verified, accepted, matched, region, copies };
  return { ...spanOf(moment), ...about, ...found, parts: parts.map(spanOf) };
}

/** @type {(moments: Chosen[], settings?: object) => Promise<void>} */
export const download = (moments, settings) =>
  startJob("export", { format: "clips", moments: moments.map(forServer), ...settings });

/**
 * @param {Record<string, Chosen[] | string>} choices Moments, or the address of a ready file.
 * @param {object} settings
 */
export async function offerExport(choices, settings) {
  const offered = Object.entries(choices).filter(([, items]) => items.length);
  if (!offered.length) return;
  const which = selectById("export-which");
  const format = selectById("export-format");
  const pad = inputById("export-pad");
  const copy = inputById("export-copy");
  const options = offered.map(([name, items], index) => [
    String(index),
    typeof items === "string" ? name : `${name} (${counted(items.length, "moment")})`,
  ]);
  const chosen = () => offered[which.selectedIndex][1];
  const showFields = () => {
    const isFile = typeof chosen() === "string";
    for (const field of [format, pad]) field.parentElement?.toggleAttribute("hidden", isFile);
    copy.parentElement?.toggleAttribute("hidden", isFile || format.value !== "clips");
  };
  fill(which, options, "0");
  which.onchange = format.onchange = showFields;
  showFields();
  if (!(await answerTo(dialogById("export")))) return;
  const moments = chosen();
  if (typeof moments === "string") return save(moments);
  const stream_copy = copy.checked && format.value === "clips";
  await download(moments, {
    ...settings,
    format: format.value,
    editor: format.selectedOptions[0].dataset.editor,
    pad: Number(pad.value),
    stream_copy,
  });
}
