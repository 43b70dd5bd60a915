// Binds buttons, keys and dropped files to their actions, and starts the page.

import { address, go, start, watch } from "./address.js";
import { byId, reporting } from "./dom.js";
import { editor } from "./editor.js";
import { download } from "./exporting.js";
import { startJob } from "./jobs.js";
import { judge, saveChanges } from "./labelling.js";
import { exportLabels, train } from "./labels.js";
import "./library.js";
import { isNarrow, leaveBox, openNext } from "./lists.js";
import { searchWithFrame, searchWithImage } from "./question.js";
import { drawZone, outlined } from "./region.js";
import { exportResults, selectResults } from "./results.js";
import { addSelects, deleteCollection, exportSelects, newCollection, renameCollection } from "./selects.js";
import { checkFiles, poll } from "./server.js";
import { addVideos, isPicture } from "./uploads.js";

const EXPORTS = { "": exportResults, selects: exportSelects, labels: exportLabels };

// Each is a button's id, its keys, and what it does.
const ALWAYS = [
  [null, ["/"], () => byId("query").select()],
  [null, ["ArrowDown"], () => openNext(1)],
  [null, ["ArrowUp"], () => openNext(-1)],
  [null, ["e"], () => EXPORTS[address.view ?? ""]?.()],
  ["show-keys", ["?"], () => byId("keys").showModal()],
  ["choose-picture", [], () => byId("picture-file").click()],
  ["draw-zone", [], drawZone],
  ["choose-video", [], () => byId("video-file").click()],
  ["show-export", [], exportResults],
  ["select-all", [], selectResults],
  ["new-collection", [], newCollection],
  ["rename-collection", [], renameCollection],
  ["delete-collection", [], deleteCollection],
  ["export-selects", [], exportSelects],
  ["export-labels", [], exportLabels],
  ["train", [], train],
  ["rescan", [], () => startJob("index")],
  ["transcribe-all", [], () => startJob("index", { transcribe: true })],
  ["read-all", [], () => startJob("index", { read_text: true })],
];
const WITH_A_MOMENT = [
  ["play", [" ", "k"], () => editor.toggle()],
  ["video", [], () => editor.toggle()],
  ["replay", ["r"], () => editor.replay()],
  ["mute", ["m"], () => editor.toggleMute()],
  ["zoom", ["z"], () => editor.toggleZoom()],
  [null, ["ArrowLeft"], (event) => editor.step(-1, event.shiftKey)],
  [null, ["ArrowRight"], (event) => editor.step(1, event.shiftKey)],
  ["mark-in", ["i"], () => editor.mark("start")],
  ["mark-out", ["o"], () => editor.mark("end")],
  ["accept", ["a"], () => judge("accept")],
  ["reject", ["x"], () => judge("reject")],
  ["absent", ["n"], () => judge("absent")],
  ["save-changes", [], saveChanges],
  ["select", ["s"], () => addSelects([editor.chosen])],
  ["similar", ["f"], async () => searchWithFrame(editor.moment.video.id, (await editor.current()).start)],
  ["region", [], findOutlined],
  ["download", ["d"], () => download([editor.chosen])],
].map(([id, keys, action]) => [id, keys, (event) => editor.inTurn(() => action(event))]);

async function findOutlined() {
  const box = outlined;
  searchWithFrame(editor.moment.video.id, (await editor.current()).start, box);
}

const byKey = new Map();
for (const [id, keys, action] of [...ALWAYS, ...WITH_A_MOMENT]) {
  if (id) byId(id).addEventListener("click", reporting(action));
  for (const key of keys) byKey.set(key, reporting(action));
}

// Only the user moves the focus, so letters that are typed into a box never run as shortcuts.
document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const leaves = { query: ["Escape", "ArrowDown"], sentence: ["Escape"] }[target.id]?.includes(key);
  if (leaves && !event.isComposing) return event.preventDefault(), leaveBox();
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  const isTyping = target.closest("input, select, textarea, dialog");
  const isPressing = key === " " && target.matches("button:not(.card), summary");
  const action = byKey.get(key?.length === 1 ? key.toLowerCase() : key);
  if (!action || isTaken || isTyping || isPressing) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(event);
});

/** One picture is a query. Among other files it is taken for a mistake, and named. */
function take(given) {
  const files = [...given];
  if (files.length) return files.length === 1 && isPicture(files[0]) ? searchWithImage(files[0]) : addVideos(files);
}

for (const [id, use] of [["picture-file", ([file]) => searchWithImage(file)], ["video-file", addVideos]]) {
  byId(id).addEventListener("change", reporting(({ target }) => {
    const files = [...target.files];
    target.value = ""; // so that the same file can be chosen again
    return files.length && use(files);
  }));
}
document.addEventListener("paste", reporting((event) => take(event.clipboardData.files)));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", reporting((event) => (event.preventDefault(), take(event.dataTransfer.files))));
addEventListener("focus", checkFiles); // files may have been moved or indexed meanwhile

const tabs = [...document.querySelectorAll("[data-view]")];
for (const tab of tabs) {
  tab.addEventListener("click", () => {
    go({ view: tab.dataset.view });
    if (isNarrow() && address.video) byId("jobs").scrollIntoView();
  });
}
watch(["view"], () => {
  if (address.view && !tabs.some((tab) => tab.dataset.view === address.view)) return go({ view: "" }, { replace: true });
  for (const tab of tabs) tab.ariaCurrent = String(tab.dataset.view === (address.view ?? ""));
});

await poll();
start();
