// Polls the server, and announces what has changed there, by this tab, another one or a terminal.

import { get } from "./api.js";
import { byId } from "./dom.js";

const [BUSY_MS, IDLE_MS] = [400, 1500];

export const server = { jobs: [], library: { videos: 0, folders: [], models: [] }, isOffline: false };
export const isActive = (job) => ["waiting", "running"].includes(job.status);
export const isIndexing = () => server.jobs.some((job) => job.kind === "index" && isActive(job));

const events = new EventTarget();
let seen = {}; // the revisions that were announced
let turns = 0;
let timer;

/** `subject` is "jobs", "library", "labels" or "selects". */
export const onChange = (subject, listener) => events.addEventListener(subject, () => listener());
export const announce = (subject) => events.dispatchEvent(new Event(subject));

export async function poll() {
  const turn = ++turns;
  clearTimeout(timer);
  try {
    const { instance, revisions, jobs } = await get("status");
    const isIndexed = !jobs.some((job) => job.kind === "index" && isActive(job));
    const now = { labels: revisions.labels, selects: revisions.selects, library: [revisions.library, instance, isIndexed].join() };
    const library = now.library === seen.library ? server.library : await get("library");
    if (turn !== turns) return;
    const changed = Object.keys(now).filter((subject) => now[subject] !== seen[subject]);
    seen = now;
    Object.assign(server, { jobs, library, isOffline: false });
    changed.forEach(announce);
  } catch {
    if (turn !== turns) return;
    [server.isOffline, seen] = [true, {}];
  }
  byId("offline").hidden = !server.isOffline;
  announce("jobs");
  timer = setTimeout(poll, server.jobs.some(isActive) ? BUSY_MS : IDLE_MS);
}

/** Has the server look at its files, of which it knows no more than it was last asked. */
export const checkFiles = () => get("library").then(poll, poll);
