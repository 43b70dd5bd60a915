// The labels screen, where each can be opened, edited and deleted, and all exported.

/** @import { Label } from "./types.js" */
import { address, go } from "./address.js";
import { get, latestOnly, send, url } from "./api.js";
import { card, labelOpening, tag, tool, verdictTag } from "./cards.js";
import { ask, byId, element, inputById, selectById, toast } from "./dom.js";
import { offerExport } from "./exporting.js";
import { isOfAVideo } from "./labelling.js";
import { Screen } from "./lists.js";
import { announce, onChange } from "./server.js";
import { counted, times } from "./text.js";
import { inTurn } from "./writes.js";

const PAGE = 50;
const MAX_LISTED = 1000;

const screen = new Screen("labels", load);
const fetchLabels = latestOnly();
const fetchCount = latestOnly();
let limit = PAGE;

const filter = () => ({
  text: inputById("label-text").value,
  verdict: selectById("label-verdict").value,
});

export function initLabels() {
  screen.init();
  onChange("labels", async () => {
    screen.refresh();
    const { total } = await fetchCount("labels/items", { limit: 1 }).catch(() => ({ total: "?" }));
    byId("label-count").textContent = total.toLocaleString();
  });
  onChange("library", () => screen.refresh());
  for (const id of ["label-text", "label-verdict"]) {
    byId(id).addEventListener("input", () => showUpTo(PAGE));
  }
}

/** @param {number} count */
function showUpTo(count) {
  limit = count;
  return screen.refresh();
}

async function load() {
  const { labels, total, counts } = await fetchLabels("labels/items", { ...filter(), limit });
  const title = `${counted(total, "label")} in ${counted(counts.videos, "video")}`;
  const more = limit < Math.min(total, MAX_LISTED) ? () => showUpTo(limit + PAGE) : undefined;
  screen.show(title, labels, { keyOf: ({ id }) => id, build: labelCard, more });
  if (total) return;
  if (Object.values(filter()).some(Boolean)) {
    screen.explain("No such label", "Clear the filter to see them all.");
  } else {
    screen.explain(
      "No labels yet",
      "Accept or reject results, or open any video, mark a span and describe it. " +
        "A search for that sentence then learns from them at once.",
    );
  }
}

/** @param {Label} label */
function labelCard(label) {
  const { video, query, verdict } = label;
  return card({
    opens: video.available ? labelOpening(label) : undefined,
    title: query,
    lines: [
      tag(video.title, "file", video.title),
      !isOfAVideo(verdict) && tag(times(label), "time"),
    ],
    tags: [verdictTag(verdict), !video.available && tag("its video is gone", "warning")],
    tools: [tool("✎", "Edit", () => edit(label)), tool("×", "Delete", () => remove(label))],
  });
}

/** @param {Label} label */
async function edit(label) {
  const query = element("input", {
    value: label.query,
    required: true,
    maxLength: 2000,
    className: "wide",
  });
  const [start, end] = [label.start, label.end].map((time) =>
    element("input", {
      type: "number",
      min: "0",
      step: "any",
      value: String(time),
      required: true,
    }),
  );
  const verdicts = [...selectById("label-verdict").options].slice(1);
  const verdict = element(
    "select",
    { className: "wide" },
    ...verdicts.map((v) => v.cloneNode(true)),
  );
  verdict.value = label.verdict;
  await ask("Edit the label", "Save", {
    fields: [
      ["Sentence", query],
      ["Start, in seconds", start],
      ["End, in seconds", end],
      ["Verdict", verdict],
    ],
    async save() {
      const span = [start.valueAsNumber, end.valueAsNumber];
      await change(label, "PUT", { query: query.value, verdict: verdict.value, span });
      toast("Label saved");
    },
  });
}

/** @param {Label} label */
async function remove(label) {
  if (await ask(`Delete the label “${label.query}”?`, "Delete")) await change(label, "DELETE");
}

/**
 * If the label is open, the viewer follows it.
 * @param {Label} label
 * @param {string} method
 * @param {object} [body]
 */
async function change(label, method, body) {
  try {
    await inTurn(async () => {
      const saved = await send(method, `labels/items/${label.id}`, body);
      if (saved && address.label === label.id) go(labelOpening(saved), { replace: true });
    });
  } finally {
    announce("labels");
  }
}

export async function exportLabels() {
  const asked = { ...filter(), verdict: "accept", limit: MAX_LISTED };
  const { labels, total } = await inTurn(() => get("labels/items", asked));
  const choices = {
    "All labels, as JSON Lines": url("labels/file"),
    "All but the rejections, as a table (CSV)": url("labels/file", { format: "csv" }),
    [`The ${total > labels.length ? "latest " : ""}accepted moments`]: labels,
  };
  await offerExport(choices, { title: "labels" });
}
