// The library screen: every file's true state, and what can be searched in it.

import { latestOnly, send } from "./api.js";
import { card, tag } from "./cards.js";
import { ask, button, inputById, toast } from "./dom.js";
import { startJob } from "./jobs.js";
import { Screen } from "./lists.js";
import { onChange, poll } from "./server.js";
import { clock, counted, plain } from "./text.js";

/**
 * @typedef {{
 *   id: string, path: string, title: string, status: string, problem: string | null,
 *   video: string | null, duration: number | null, streams: string[], is_upload: boolean
 * }} ServedFile
 */

const PAGE = 50;
const MAX_LISTED = 1000;
/** @type {Record<string, string>} */
const STREAMS = { seen: "frames", said: "speech", written: "text on screen", heard: "sounds" };
/** @type {Record<string, string>} */
const STATUSES = {
  changed: "changed since it was indexed",
  offline: "offline: is its drive plugged in?",
};

const screen = new Screen("library", load);
const fetchFiles = latestOnly();
let limit = PAGE;

export function initLibrary() {
  screen.init();
  onChange("library", () => screen.refresh());
  inputById("file-text").addEventListener("input", () => showUpTo(PAGE));
}

/** @param {number} count */
function showUpTo(count) {
  limit = count;
  return screen.refresh();
}

async function load() {
  const name = inputById("file-text").value;
  const { files, total } = await fetchFiles("files", { name, limit });
  const more = limit < Math.min(total, MAX_LISTED) ? () => showUpTo(limit + PAGE) : undefined;
  screen.show(counted(total, "file"), files, { keyOf: ({ id }) => id, build: fileCard, more });
  if (total) return;
  if (name) screen.explain("No such file", "Clear the filter to see them all.");
  else screen.explain("No videos yet", "Add some, or look for changes.");
}

/** @param {ServedFile} file */
function fileCard(file) {
  const { id, video, status, streams, duration } = file;
  /** @type {(text: string, settings?: object) => HTMLElement} */
  const offer = (text, settings) =>
    button(text, () => startJob("index", { file: id, ...settings }));
  const row = card({
    opens: video && duration ? { video, start: 0, end: duration, item: id } : undefined,
    title: file.title,
    lines: [tag(file.path, "file", file.path), tag(plain(file.problem ?? ""), "warning")],
    tags: [
      tag(STATUSES[status] ?? status, status === "ready" ? "good" : "warning"),
      duration ? tag(clock(duration, 0), "time") : null,
      tag(streams.map((stream) => STREAMS[stream] ?? stream).join(", ")),
    ],
    tools: [
      ["not indexed", "changed"].includes(status) && offer("Index"),
      video && !streams.includes("said") && offer("Transcribe", { transcribe: true }),
      video && !streams.includes("written") && offer("Read text", { read_text: true }),
      video && !streams.includes("heard") && offer("Listen", { listen: true }),
      file.is_upload && button("Remove…", () => remove(file)),
    ],
  });
  row.className = "stacked";
  return row;
}

/** @param {ServedFile} file */
async function remove({ id, title }) {
  if (!(await ask(`Delete the upload ${title}? Its labels and selects stay.`, "Delete"))) return;
  await send("DELETE", `files/${id}`);
  toast(`Removed ${title}`);
  await Promise.all([poll(), screen.refresh()]);
}
