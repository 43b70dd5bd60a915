// The export dialog and downloads.

import { post } from "./api.js";
import { byId, counted, element, fill, reporting, toast } from "./dom.js";
import { verdictOn } from "./labels.js";

export async function download(moments, question, format = "clips", settings = {}) {
  toast("Exporting…", 0);
  const chosen = moments.map(({ video, start, end, score, said }) => ({ video: video.id, start, end, score, said }));
  const response = await post("exports", { format, moments: chosen, question: question ?? {}, ...settings });
  const [, encoded, plain] = response.headers.get("Content-Disposition").match(/utf-8''(.*)|"(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  const name = plain ?? decodeURIComponent(encoded);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast(`Exported ${name}`);
}

export function offerExport(moments, open, question) {
  const choices = {
    accepted: ["Accepted", moments.filter((moment) => verdictOn(moment) === "accept")],
    all: ["All but the rejected", moments.filter((moment) => verdictOn(moment) !== "reject")],
    open: ["The open one", open ? [open] : []],
  };
  const offered = Object.entries(choices).filter(([, [, items]]) => items.length);
  if (!offered.length) return;
  byId("export-which").replaceChildren();
  fill(byId("export-which"), offered.map(([key, [text, items]]) => [key, `${text} (${counted(items.length, "moment")})`]));
  const [dialog, format, copy] = ["export", "export-format", "export-copy"].map(byId);
  format.onchange = () => (copy.disabled = format.value !== "clips");
  dialog.returnValue = "";
  dialog.onclose = reporting(() => {
    const settings = { pad: Number(byId("export-pad").value), stream_copy: copy.checked && !copy.disabled };
    return dialog.returnValue && download(choices[byId("export-which").value][1], question, format.value, settings);
  });
  dialog.showModal();
}
