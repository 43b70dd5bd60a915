// Downloads.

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
    accepted: ["The accepted", moments.filter((own) => verdictOn(own) === "accept")],
    all: ["All that are not rejected", moments.filter((own) => verdictOn(own) !== "reject")],
    open: ["The one that is open", open ? [open] : []],
  };
  const offered = Object.entries(choices).filter(([, [, own]]) => own.length);
  if (!offered.length) return;
  byId("export-which").replaceChildren();
  fill(byId("export-which"), offered.map(([key, [text, own]]) => [key, `${text} (${counted(own.length, "moment")})`]));
  const [dialog, format, copy] = ["export", "export-format", "export-copy"].map(byId);
  format.onchange = () => (copy.disabled = format.value !== "clips");
  dialog.returnValue = "";
  dialog.onclose = reporting(() => {
    const settings = { pad: Number(byId("export-pad").value), stream_copy: copy.checked && !copy.disabled };
    return dialog.returnValue && download(choices[byId("export-which").value][1], question, format.value, settings);
  });
  dialog.showModal();
}
