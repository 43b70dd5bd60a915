// Binds buttons, keys and dropped files to their actions.

/** @import { Draft } from "./draft.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Labelling } from "./labelling.js" */
import { address } from "./address.js";
import { byId, dialogById, inputById, isSecondClick, reporting } from "./dom.js";
import { download } from "./exporting.js";
import { startJob } from "./jobs.js";
import { exportLabels } from "./labels.js";
import { leaveBox, openNext } from "./lists.js";
import { train } from "./models.js";
import { toggleFullScreen, toggleMute } from "./playback.js";
import { searchWithFrame, searchWithImages } from "./question.js";
import { drawZone, outlined } from "./region.js";
import { exportResults, selectResults, toggleLayout } from "./results.js";
import * as selects from "./selects.js";
import { addVideos, isPicture } from "./uploads.js";

/**
 * @typedef {MouseEvent | KeyboardEvent} Input
 * @typedef {{ id?: string, keys?: string[], run: (event: Input) => unknown, isOnce?: boolean }} Command
 *   `id` is its button's. If it `isOnce`, a double click runs it once.
 */

/** @type {Record<string, string[]>} the keys that leave each text box */
const LEAVING = { query: ["Escape", "ArrowDown"], sentence: ["Escape"] };

/** @type {(editor: Editor) => Command[]} */
function generalCommands(editor) {
  const exportSelects = () => selects.exportSelects(editor.draft);
  /** @type {Record<string, () => unknown>} */
  const exports = { "": exportResults, selects: exportSelects, labels: exportLabels };
  return [
    { keys: ["/"], run: () => inputById("query").select() },
    { keys: ["ArrowDown"], run: () => openNext(1) },
    { keys: ["ArrowUp"], run: () => openNext(-1) },
    { keys: ["e"], run: () => exports[address.view ?? ""]?.() },
    { id: "layout", keys: ["g"], run: toggleLayout },
    { id: "show-keys", keys: ["?"], run: () => dialogById("keys").showModal() },
    { id: "choose-picture", run: () => byId("picture-file").click() },
    { id: "choose-video", run: () => byId("video-file").click() },
    { id: "draw-zone", run: drawZone },
    { id: "show-export", run: exportResults },
    { id: "select-all", run: selectResults, isOnce: true },
    { id: "new-collection", run: selects.newCollection },
    { id: "rename-collection", run: selects.renameCollection },
    { id: "delete-collection", run: selects.deleteCollection },
    { id: "export-selects", run: exportSelects, isOnce: true },
    { id: "export-labels", run: exportLabels, isOnce: true },
    { id: "train", run: train },
    { id: "rescan", run: () => startJob("index") },
    { id: "transcribe-all", run: () => startJob("index", { transcribe: true }) },
    { id: "read-all", run: () => startJob("index", { read_text: true }) },
  ];
}

/**
 * Each gets the moment that is open at the instant of its key or click.
 * @type {(editor: Editor, labelling: Labelling) => Command[]}
 */
function momentCommands(editor, labelling) {
  /** @type {(draft: Draft, box?: number[] | null) => Promise<void>} */
  const findSimilar = async ({ frames }, box) =>
    searchWithFrame(frames.id, (await editor.player.current()).start, box);
  /** @param {Draft} draft */
  const alone = async (draft) => [await draft.chosen()];
  /** @type {(Omit<Command, "run"> & { run: (draft: Draft, event: Input) => unknown })[]} */
  const commands = [
    { id: "play", keys: [" ", "k"], run: (draft) => editor.toggle(draft) },
    { id: "video", run: (draft) => editor.toggle(draft) },
    { id: "replay", keys: ["r"], run: () => editor.replay() },
    { id: "mute", keys: ["m"], run: toggleMute },
    { id: "full-screen", keys: ["v"], run: toggleFullScreen, isOnce: true },
    { id: "zoom", keys: ["z"], run: () => editor.toggleZoom() },
    { keys: ["ArrowLeft"], run: (draft, { shiftKey }) => editor.step(draft, -1, shiftKey) },
    { keys: ["ArrowRight"], run: (draft, { shiftKey }) => editor.step(draft, 1, shiftKey) },
    { id: "mark-in", keys: ["i"], run: (draft) => draft.mark("start", editor.player.current()) },
    { id: "mark-out", keys: ["o"], run: (draft) => draft.mark("end", editor.player.current()) },
    { id: "accept", keys: ["a"], run: (draft) => labelling.judge(draft, "accept"), isOnce: true },
    { id: "reject", keys: ["x"], run: (draft) => labelling.judge(draft, "reject"), isOnce: true },
    { id: "absent", keys: ["n"], run: (draft) => labelling.judge(draft, "absent"), isOnce: true },
    { id: "save-changes", run: (draft) => labelling.changeLabel(draft), isOnce: true },
    { id: "select", keys: ["s"], run: (draft) => selects.addSelects(alone(draft)), isOnce: true },
    { id: "similar", keys: ["f"], run: (draft) => findSimilar(draft), isOnce: true },
    { id: "region", run: (draft) => findSimilar(draft, outlined), isOnce: true },
    {
      id: "download",
      keys: ["d"],
      run: async (draft) => download(await alone(draft)),
      isOnce: true,
    },
  ];
  return commands.map(({ run, ...rest }) => ({
    ...rest,
    run: (event) => editor.draft && run(editor.draft, event),
  }));
}

/** @type {(editor: Editor, labelling: Labelling) => void} */
export function bindCommands(editor, labelling) {
  /** @type {Map<string, (event: Input) => unknown>} */
  const byKey = new Map();
  for (const command of [...generalCommands(editor), ...momentCommands(editor, labelling)]) {
    const { id, keys = [], isOnce } = command;
    const run = reporting(command.run);
    if (id) byId(id).addEventListener("click", (e) => (isOnce && isSecondClick(e)) || run(e));
    for (const key of keys) byKey.set(key, run);
  }
  document.addEventListener("keydown", (event) => onKey(event, byKey));
  bindFiles();
}

/**
 * Only the user moves the focus, so letters that are typed into a box never run as shortcuts.
 * @type {(event: KeyboardEvent, byKey: Map<string, (event: Input) => unknown>) => void}
 */
function onKey(event, byKey) {
  const { target, key = "" } = event; // an autofill's event has no key
  if (!(target instanceof Element)) return;
  if (LEAVING[target.id]?.includes(key) && !event.isComposing) {
    event.preventDefault();
    return leaveBox();
  }
  const isArrow = key.startsWith("Arrow");
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  const isTyping =
    target.id === "volume" ? isArrow : target.closest("input, select, textarea, dialog");
  const isPressing = key === " " && target.matches("button:not(.card), summary");
  const run = byKey.get(key.length === 1 ? key.toLowerCase() : key);
  if (!run || isTaken || isTyping || isPressing) return;
  event.preventDefault();
  if (!event.repeat || isArrow) run(event);
}

function bindFiles() {
  /** Pictures alone are a query. Among other files they are taken for a mistake, and named. */
  const take = reporting((/** @type {DataTransfer | null} */ data) => {
    const files = [...(data?.files ?? [])];
    if (files.length) return files.every(isPicture) ? searchWithImages(files) : addVideos(files);
  });
  for (const [id, use] of Object.entries({
    "picture-file": searchWithImages,
    "video-file": addVideos,
  })) {
    const input = inputById(id);
    input.addEventListener("change", () => {
      const files = [...(input.files ?? [])];
      input.value = ""; // so that the same file can be chosen again
      if (files.length) reporting(use)(files);
    });
  }
  document.addEventListener("paste", (event) => take(event.clipboardData));
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer);
  });
}
