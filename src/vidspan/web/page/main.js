// Wires the components to each other, and to buttons and keys.

import { framesUrl, post } from "./api.js";
import { byId, reporting, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { download, offerExport } from "./exporting.js";
import { judge, loadLabels, verdictOn } from "./labels.js";
import { addVideo, lookForChanges, offerScopes, watchLibrary } from "./library.js";
import { Results } from "./results.js";
import { Searching } from "./searching.js";

const DONE = { accept: "Saved as a match", reject: "Saved as not a match", withdraw: "Label removed" };

const results = new Results(reporting(choose));
const searching = new Searching(results, choose);
const editor = new Editor({ onChoose: reporting(choose), onAdjust: showVerdict });
let openQuestion = null; // the query that found the open moment

async function choose(moment) {
  const others = results.moments
    .map((result, index) => ({ moment: result, rank: index + 1 }))
    .filter((other) => other.moment !== moment && other.moment.video.id === moment.video.id);
  const question = results.moments.includes(moment) ? searching.question : openQuestion;
  await editor.open(moment, others, question);
  if (editor.moment !== moment) return;
  openQuestion = question;
  results.mark(moment);
  offerScopes(moment.video);
  showVerdict(moment);
}

function chooseNext(direction) {
  const next = results.moments[results.moments.indexOf(editor.opening) + direction];
  return next && choose(next);
}

function showVerdict(moment) {
  results.redraw(moment);
  if (moment !== editor.moment) return;
  const isAdjusted = moment.found && [moment.start, moment.end].join() !== moment.found.join();
  const verdict = verdictOn(moment);
  const texts = { accept: ["Accepted", isAdjusted ? "Save correction" : "Accept"], reject: ["Rejected", "Reject"] };
  for (const [name, [given, offered]] of Object.entries(texts)) {
    const title = moment.query ? "" : "Labels are for the results of a sentence";
    Object.assign(byId(name), { disabled: !moment.query, ariaPressed: String(verdict === name), title });
    byId(name).firstChild.textContent = verdict === name ? given : offered;
  }
}

async function label(verdict) {
  const { moment } = editor;
  if (!moment.query) return;
  toast(DONE[await judge(moment, verdict)]);
  showVerdict(moment);
}

async function searchWithImage(file) {
  const { id } = await (await post("pictures", file)).json();
  searching.useImage({ picture: id }, URL.createObjectURL(file));
  await searching.search();
}

function searchWithFrame() {
  const [{ video }, { time }] = [editor.moment, editor];
  searching.useImage({ frame_of: video.id, frame_at: time }, framesUrl(video, time, time));
  return searching.search();
}

const watch = () => watchLibrary(() => searching.refresh());

async function take(files) {
  for (const file of [...files]) {
    if (file.type.startsWith("image/") && file.type !== "image/gif") return searchWithImage(file);
    await addVideo(file);
    await watch();
  }
}

async function showDialog(id, load) {
  await load?.();
  byId(id).showModal();
}

function forgetQuery() {
  searching.useImage(null);
  byId("query").value = "";
  return searching.showLibrary();
}

// Each is a button's id, its keys, and what it does.
const ALWAYS = [
  [null, ["/"], () => byId("query").select()],
  [null, ["ArrowDown"], () => chooseNext(1)],
  [null, ["ArrowUp"], () => chooseNext(-1)],
  ["show-keys", ["?"], () => showDialog("keys")],
  ["show-labels", [], () => showDialog("labels", loadLabels)],
  ["show-export", ["e"], () => offerExport(searching.question ? results.moments : [], editor.moment, searching.question)],
  ["show-library", [], forgetQuery],
  ["drop-picture", [], forgetQuery],
  ["rescan", [], () => lookForChanges().then(watch)],
  ["choose-picture", [], () => byId("picture-file").click()],
  ["choose-video", [], () => byId("video-file").click()],
];
const WITH_A_MOMENT = [
  ["play", [" ", "k"], () => editor.toggle()],
  ["replay", ["r"], () => editor.replay()],
  ["mute", ["m"], () => editor.toggleMute()],
  ["zoom", ["z"], () => editor.toggleZoom()],
  [null, ["ArrowLeft"], (event) => editor.step(-1, event.shiftKey)],
  [null, ["ArrowRight"], (event) => editor.step(1, event.shiftKey)],
  ["mark-in", ["i"], () => editor.mark("start")],
  ["mark-out", ["o"], () => editor.mark("end")],
  ["accept", ["a"], () => label("accept")],
  ["reject", ["x"], () => label("reject")],
  ["similar", ["f"], searchWithFrame],
  ["download", ["d"], () => download([editor.moment], openQuestion)],
].map(([id, keys, action]) => [id, keys, (event) => editor.moment && action(event)]);

const byKey = new Map();
for (const [id, keys, action] of [...ALWAYS, ...WITH_A_MOMENT]) {
  if (id) byId(id).addEventListener("click", reporting(action));
  for (const key of keys) byKey.set(key, reporting(action));
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape" && target.matches("#query")) return event.preventDefault(), target.blur();
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  const isTyping = target.closest("input, select, dialog");
  const isPressing = key === " " && target.matches("button:not(.card), summary");
  const action = byKey.get(key.length === 1 ? key.toLowerCase() : key);
  if (!action || isTaken || isTyping || isPressing) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action(event);
});

const search = reporting(() => searching.search());
byId("search").addEventListener("submit", (event) => (event.preventDefault(), search()));
byId("query").addEventListener("input", () => searching.useImage(null));
byId("filters").addEventListener("change", search);
for (const [id, use] of [["picture-file", ([file]) => searchWithImage(file)], ["video-file", take]]) {
  byId(id).addEventListener("change", reporting(({ target }) => {
    const files = [...target.files];
    target.value = ""; // so that the same file can be chosen again
    return files.length && use(files);
  }));
}
document.addEventListener("paste", reporting((event) => take(event.clipboardData.files)));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", reporting((event) => (event.preventDefault(), take(event.dataTransfer.files))));
window.addEventListener("focus", () => watch().catch(() => {})); // a terminal may have indexed or trained

await reporting(() => Promise.all([loadLabels(), searching.showLibrary(), watch()]))();
