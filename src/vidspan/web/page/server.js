// Polls the server, and announces what has changed there, by this tab, another one or a terminal.

/** @import { Job, Library } from "./types.js" */
import { get } from "./api.js";
import { byId } from "./dom.js";

/** @typedef {"jobs" | "library" | "labels" | "selects" | "results" | "moment" | "replay"} Subject */

const BUSY_MS = 400;
const IDLE_MS = 1500;

/** @type {{ jobs: Job[], library: Library, isOffline: boolean }} */
export const server = {
  jobs: [],
  library: {
    videos: 0,
    has_speech: false,
    has_verifier: false,
    upload_limit: Infinity,
    folders: [],
    models: [],
  },
  isOffline: false,
};

/** @param {Job} job */
export const isActive = (job) => ["waiting", "running"].includes(job.status);
export const isIndexing = (jobs = server.jobs) =>
  jobs.some((job) => job.kind === "index" && isActive(job));

const events = new EventTarget();
/** @type {Partial<Record<Subject, string>>} the revisions that were announced */
let seen = {};
let turns = 0;
let timer = 0;

/** @type {(subject: Subject, listener: () => unknown) => void} */
export const onChange = (subject, listener) => events.addEventListener(subject, () => listener());
/** @param {Subject} subject */
export const announce = (subject) => events.dispatchEvent(new Event(subject));

export async function poll() {
  const turn = ++turns;
  clearTimeout(timer);
  try {
    const { instance, revisions, jobs } = await get("status");
    const now = { ...revisions, library: [revisions.library, instance, isIndexing(jobs)].join() };
    const library = now.library === seen.library ? server.library : await get("library");
    if (turn !== turns) return;
    const before = seen;
    seen = now;
    Object.assign(server, { jobs, library, isOffline: false });
    for (const subject of /** @type {const} */ (["labels", "selects", "library"])) {
      if (now[subject] !== before[subject]) announce(subject);
    }
  } catch {
    if (turn !== turns) return;
    server.isOffline = true;
    seen = {};
  }
  byId("offline").hidden = !server.isOffline;
  announce("jobs");
  timer = setTimeout(poll, server.jobs.some(isActive) ? BUSY_MS : IDLE_MS);
}

/** Has the server look at its files, of which it knows no more than it was last asked. */
export const checkFiles = () => get("library").then(poll, poll);
