// Trains a model on the labels, and lists those that were trained.

import { latestOnly, send } from "./api.js";
import { tag, tool } from "./cards.js";
import { address, go } from "./address.js";
import { ask, button, byId, element } from "./dom.js";
import { startJob } from "./jobs.js";
import { render } from "./lists.js";
import { search } from "./question.js";
import { onChange, poll } from "./server.js";
import { inTurn } from "./writes.js";

/** @typedef {{ name: string, trained: string, outcome: string, is_offered: boolean }} Model */

const fetchModels = latestOnly();

export function initModels() {
  onChange("library", async () => {
    /** @type {{ models: Model[] }} */
    const { models } = await fetchModels("models").catch(() => ({ models: [] }));
    byId("models").hidden = !models.length;
    byId("model-count").textContent = String(models.length);
    render(byId("model-list"), models, ({ name }) => name, row);
  });
}

export async function train() {
  const complete = element("input", { type: "checkbox", className: "check wide" });
  await ask("Train a model", "Train", {
    text:
      "Your verdicts count already for their own sentences. " +
      "With hundreds of them, a model can also learn where your moments start and end.",
    fields: [["Every occurrence is labelled, so the rest of these videos is no match", complete]],
    save: () => inTurn(() => startJob("train", { complete: complete.checked })),
  });
}

/** @param {Model} model */
function row({ name, trained, outcome, is_offered }) {
  const date = new Date(trained).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const heading = element(
    "div",
    { className: "row" },
    tag(name, "title", name),
    tag(date),
    is_offered && button("Use", () => search({ model: name })),
    tool("×", `Delete ${name}`, () => remove(name)),
  );
  return element("li", {}, heading, element("p", { className: "muted" }, outcome));
}

/** @param {string} name */
async function remove(name) {
  if (!(await ask(`Delete the model ${name}? Your labels stay.`, "Delete"))) return;
  await send("DELETE", `models/${encodeURIComponent(name)}`);
  if (address.model === name) go({ model: "" }, { replace: true });
  await poll();
}
