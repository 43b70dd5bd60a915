// The labels screen, where each can be opened, edited and deleted, and all exported or trained on.

import { get, latestOnly, send, url } from "./api.js";
import { ask, byId, counted, element, toast } from "./dom.js";
import { offerExport } from "./exporting.js";
import { startJob } from "./jobs.js";
import { card, Screen, span, tag, tool, VERDICTS } from "./lists.js";
import { announce, onChange } from "./server.js";

const [PAGE, MAX_LISTED] = [50, 1000];

const screen = new Screen("labels", load);
const [fetchLabels, fetchCount] = [latestOnly(), latestOnly()];
let limit = PAGE;

const filter = () => ({ text: byId("label-text").value, verdict: byId("label-verdict").value });

async function load() {
  const { labels, total, counts } = await fetchLabels("labels/items", { ...filter(), limit });
  const more = limit < Math.min(total, MAX_LISTED) && ["Show more", () => ((limit += PAGE), screen.refresh())];
  screen.show(`${counted(total, "label")} in ${counted(counts.videos, "video")}`, labels, (label) => label.id, labelCard, more);
  if (total) return;
  if (Object.values(filter()).some(Boolean)) screen.explain("No such label", "Clear the filter to see them all.");
  else screen.explain("No labels yet", "Accept or reject results, or open any video, mark a span and describe it. Then train a model on them.");
}

function labelCard(label) {
  const { id, video, query, verdict, start, end } = label;
  const [className, text] = VERDICTS[verdict];
  return card({
    opens: video.available && { video: video.id, start, end, sentence: query, label: id },
    title: query,
    lines: [tag(video.title, "file", video.title), verdict !== "absent" && tag(span(label), "time")],
    tags: [tag(text, className), !video.available && tag("its video is gone", "warning")],
    tools: [tool("✎", "Edit", () => edit(label)), tool("×", "Delete", () => remove(label))],
  });
}

async function edit(label) {
  const query = element("input", { value: label.query, required: true, maxLength: 2000, className: "wide" });
  const [start, end] = [label.start, label.end].map((value) => element("input", { type: "number", min: 0, step: "any", value, required: true }));
  const verdict = element("select", { className: "wide" }, ...[...byId("label-verdict").options].slice(1).map((option) => option.cloneNode(true)));
  verdict.value = label.verdict;
  if (!(await ask("Edit the label", "Save", ["Sentence", query], ["Start, in seconds", start], ["End, in seconds", end], ["Verdict", verdict]))) return;
  await change("PUT", label, { query: query.value, verdict: verdict.value, span: [start.valueAsNumber, end.valueAsNumber] });
  toast("Label saved");
}

async function remove(label) {
  if (await ask(`Delete the label “${label.query}”?`, "Delete")) await change("DELETE", label);
}

const change = (method, label, body) => send(method, `labels/items/${label.id}`, body).finally(() => announce("labels"));

export async function exportLabels() {
  const { labels, total } = await get("labels/items", { ...filter(), verdict: "accept", limit: MAX_LISTED });
  const files = {
    "All labels, as JSON Lines": url("labels/file"),
    "All but the rejections, as a table (CSV)": url("labels/file", { format: "csv" }),
  };
  await offerExport({ ...files, [`The ${total > labels.length ? "latest " : ""}accepted moments`]: labels }, { title: "labels" });
}

export const train = () => startJob("train");

onChange("labels", async () => {
  screen.refresh();
  const { total } = await fetchCount("labels/items", { limit: 1 }).catch(() => ({ total: "?" }));
  byId("label-count").textContent = total.toLocaleString();
});
onChange("library", screen.refresh);
for (const id of ["label-text", "label-verdict"]) byId(id).addEventListener("input", () => ((limit = PAGE), screen.refresh()));
