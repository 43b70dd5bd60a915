// Relevance labels. A moment carries its `query`, and the span that was `found` before trimming.

import { get, post } from "./api.js";
import { byId, counted } from "./dom.js";

let known = { labels: [] };

export async function loadLabels() {
  known = await get("labels");
  const total = (kind) => known.labels.reduce((sum, label) => sum + label[kind].length, 0);
  const [accepted, rejected] = [total("accepted"), total("rejected")];
  const videos = counted(new Set(known.labels.map((label) => label.video)).size, "video");
  byId("label-count").textContent = accepted + rejected;
  byId("labels-summary").textContent =
    accepted + rejected
      ? `${accepted} accepted and ${rejected} rejected, in ${videos}. They are saved in ${known.file}.`
      : `There are none yet. Accept, correct or reject results, and they are saved in ${known.file}.`;
  byId("labels-command").textContent = known.command;
}

/** Returns the saved label that this moment matches or corrects. */
function savedFor(moment) {
  const query = moment.query?.normalize("NFC");
  const label = known.labels.find((entry) => entry.video === moment.video.id && entry.query === query);
  for (const span of [moment.saved, moment.found].filter(Boolean)) {
    for (const [verdict, spans] of [["accept", label?.accepted], ["reject", label?.rejected]]) {
      const saved = spans?.find((other) => isSame(other, span));
      if (saved) return { verdict, span: saved };
    }
  }
}

/** Whether most of the shorter lies in the longer, as when one is the other trimmed. */
function isSame([a, b], [c, d]) {
  return Math.min(b, d) - Math.max(a, c) > Math.min(b - a, d - c) / 2;
}

/** Restores the span that a result was accepted with earlier. */
export function restore(moment) {
  const saved = savedFor(moment);
  if (saved?.verdict === "accept") [moment.start, moment.end] = saved.span;
  return moment;
}

/** Returns a moment's verdict. One that was trimmed after being accepted has none until saved again. */
export function verdictOn(moment) {
  const saved = savedFor(moment);
  const isAsSaved = saved?.span[0] === moment.start && saved?.span[1] === moment.end;
  return saved?.verdict === "accept" && !isAsSaved ? undefined : saved?.verdict;
}

/** Saves a verdict, or withdraws it if it is repeated. Returns the action taken. */
export async function judge(moment, wanted) {
  const verdict = verdictOn(moment) === wanted ? "withdraw" : wanted;
  const span = [moment.start, moment.end];
  const instead_of = savedFor(moment)?.span ?? moment.found;
  await post("labels", { video: moment.video.id, query: moment.query, span, verdict, instead_of });
  moment.saved = span;
  await loadLabels();
  return verdict;
}
