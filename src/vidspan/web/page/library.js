// The library screen: every file's true state, and what can be searched in it.

import { latestOnly, send } from "./api.js";
import { ask, button, byId, clock, counted, plain, toast } from "./dom.js";
import { startJob } from "./jobs.js";
import { card, Screen, tag } from "./lists.js";
import { onChange, poll } from "./server.js";

const [PAGE, MAX_LISTED] = [50, 1000];
const STREAMS = { seen: "frames", said: "speech", written: "text on screen", heard: "sounds" };
const STATUSES = { changed: "changed since it was indexed", offline: "offline: is its drive plugged in?" };

const screen = new Screen("library", load);
const fetchFiles = latestOnly();
let limit = PAGE;

async function load() {
  const name = byId("file-text").value;
  const { files, total } = await fetchFiles("files", { name, limit });
  const more = limit < Math.min(total, MAX_LISTED) && ["Show more", () => ((limit += PAGE), screen.refresh())];
  screen.show(counted(total, "file"), files, (file) => file.id, fileCard, more);
  if (!total) screen.explain(name ? "No such file" : "No videos yet", name ? "Clear the filter to see them all." : "Add some, or look for changes.");
}

function fileCard(file) {
  const { id, video, status, streams, duration } = file;
  const offer = (text, settings) => button(text, () => startJob("index", { file: id, ...settings }));
  const row = card({
    opens: video && { video, start: 0, end: duration, item: id },
    title: file.title,
    lines: [tag(file.path, "file", file.path), tag(plain(file.problem ?? ""), "warning")],
    tags: [
      tag(STATUSES[status] ?? status, status === "ready" ? "good" : "warning"),
      duration && tag(clock(duration, 0), "time"),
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

async function remove(file) {
  if (!(await ask(`Delete the upload ${file.title}? Its labels and selects stay.`, "Delete"))) return;
  await send("DELETE", `files/${file.id}`);
  toast(`Removed ${file.title}`);
  await Promise.all([poll(), screen.refresh()]);
}

onChange("library", screen.refresh);
byId("file-text").addEventListener("input", () => ((limit = PAGE), screen.refresh()));
