// Shows the server's jobs, and this tab's own notices, until they are dismissed.

/** @import { Job } from "./types.js" */
import { send, url } from "./api.js";
import { tag, tool } from "./cards.js";
import { button, byId, element, one, save, toast } from "./dom.js";
import { render } from "./lists.js";
import { search } from "./question.js";
import { isActive, onChange, poll, server } from "./server.js";
import { counted, plain } from "./text.js";

const AWAITED = "vidspan-awaited";
const DOWNLOAD_MS = 60_000; // by then a download has begun, and its file may go

/** @type {Set<string>} the jobs that this tab started, which a reload must not forget */
let awaited = new Set();
/** @type {Set<string>} */
const delivered = new Set();
/** @type {Map<string, Job>} */
const notices = new Map();
/** @type {Job[]} those that were under way when the server stopped answering */
let cutOff = [];
let ids = 0;

const remember = () => sessionStorage.setItem(AWAITED, JSON.stringify([...awaited]));
/** @param {Job} job */
const dismiss = ({ id }) => send("DELETE", `jobs/${id}`).finally(poll);
/** @param {Job} job */
const cancel = ({ id }) => send("POST", `jobs/${id}/cancel`).finally(poll);

export function initJobs() {
  awaited = new Set(JSON.parse(sessionStorage.getItem(AWAITED) ?? "[]"));
  onChange("jobs", follow);
}

/** @param {string} kind */
export async function startJob(kind, body = {}) {
  awaited.add((await send("POST", `jobs/${kind}`, body)).id);
  remember();
  await poll();
}

/**
 * Lists something that this tab does as if it were a job.
 * @param {Partial<Job>} fields
 * @returns {(changes: Partial<Job> | null) => void} What changes it or, with null, removes it.
 */
export function notice(fields) {
  const id = `notice-${++ids}`;
  const blank = { id, title: "", status: "done", tasks: [], warnings: [] };
  /** @param {Partial<Job> | null} changes */
  const change = (changes) => {
    if (changes) notices.set(id, { ...blank, ...notices.get(id), ...changes });
    else notices.delete(id);
    draw();
  };
  change({ ...fields, dismiss: () => change(null) });
  return change;
}

function follow() {
  for (const job of server.jobs.filter((one) => awaited.has(one.id) && !isActive(one))) {
    awaited.delete(job.id);
    if (job.file) deliver(job);
    if (job.kind === "index" && job.status === "done")
      toast(`Done: ${job.summary}`, { seconds: 5 });
  }
  remember();
  const lost = server.isOffline
    ? []
    : cutOff.filter(({ id }) => !server.jobs.some((j) => j.id === id));
  for (const { title } of lost) notice({ title, error: "It was cut off when the server stopped." });
  cutOff = server.isOffline ? server.jobs.filter(isActive) : [];
  draw();
}

/** @param {Job} job */
function deliver(job) {
  save(url(`jobs/${job.id}/file`));
  toast(`Exported ${job.file}`);
  if (job.warnings.length) return;
  delivered.add(job.id);
  setTimeout(() => dismiss(job).catch(() => {}), DOWNLOAD_MS);
}

/**
 * Each look at a folder gives its warnings again, so only the latest is shown.
 * @type {(later: Job, job: Job) => boolean}
 */
const repeats = (later, { kind, status, warnings }) =>
  kind === "index" &&
  status === "done" &&
  warnings.length > 0 &&
  warnings.every((text) => later.warnings.includes(text));

/** @param {Job} job */
const isNews = (job) =>
  isActive(job) ||
  job.error ||
  job.warnings.length ||
  job.model ||
  (job.file && !delivered.has(job.id));

/** What is running comes first, and a queue is one row, so that it cannot push that out of sight. */
function draw() {
  const silent = { status: "failed", error: "The server does not answer." };
  const jobs = server.jobs
    .filter(isNews)
    .map((job) => (server.isOffline && isActive(job) ? { ...job, ...silent } : job))
    .filter((job, index, all) => !all.slice(index + 1).some((later) => repeats(later, job)));
  const latestFirst = [...jobs, ...notices.values()].reverse();
  const all = [
    ...latestFirst.filter(({ status }) => status === "running"),
    ...asQueue(latestFirst.filter(({ status }) => status === "waiting")),
    ...latestFirst.filter((job) => !isActive(job)),
  ];
  // Progress is set in place, so that Cancel is not replaced under the pointer.
  const still = all.map((job) => ({ ...job, tasks: [] }));
  render(byId("jobs"), still, ({ id }) => id, row);
  for (const [index, job] of all.entries()) {
    if (isActive(job)) showProgress(byId("jobs").children[index], job);
  }
}

/** @param {Job[]} waiting */
function asQueue(waiting) {
  if (waiting.length < 2) return waiting;
  const title = `${waiting.length} more jobs`;
  return [{ ...waiting[0], title, cancel: () => Promise.all(waiting.map(cancel)) }];
}

/** @param {Job} job */
function row(job) {
  const { id, error, file, model, summary, cancelling, warnings } = job;
  const dismissAll = () =>
    Promise.all(server.jobs.filter((one) => one.id === id || repeats(job, one)).map(dismiss));
  const stop = job.cancel ?? (() => cancel(job));
  const end = isActive(job)
    ? button(cancelling ? "Cancelling…" : "Cancel", stop, { disabled: cancelling })
    : tool("×", "Dismiss", job.dismiss ?? dismissAll);
  const progress = [
    element("progress", { ariaLabel: job.title }),
    element("span", { className: "file" }),
  ];
  const notes = element(
    "ul",
    { className: "notes" },
    ...warnings.map((w) => element("li", {}, plain(w))),
  );
  const count = element("summary", { className: "warning" }, counted(warnings.length, "warning"));
  return element(
    "li",
    { className: error ? "failed" : "" },
    element("div", { className: "row" }, tag(heading(job), "title", job.title), end),
    isActive(job) && element("div", { className: "row" }, ...progress),
    error && element("p", { className: "bad" }, plain(error)),
    warnings.length > 2 ? element("details", {}, count, notes) : notes,
    model && element("p", {}, summary),
    comparison(job.comparison),
    file && button("Download", () => save(url(`jobs/${id}/file`))),
    job.is_offered && button(`Search with ${model}`, () => search({ model })),
  );
}

/** @param {Job} job */
function heading({ kind, status, title, summary, model, file }) {
  if (status !== "done" || !kind) return title;
  return { index: `Indexed: ${summary}`, export: `Exported ${file}`, train: `Trained ${model}` }[
    kind
  ];
}

/** @type {(item: Element, job: Job) => void} */
function showProgress(item, { status, tasks }) {
  const bar = one("progress", HTMLProgressElement, item);
  const share = tasks.find((task) => task.progress !== null)?.progress;
  if (typeof share === "number") bar.value = share;
  else bar.removeAttribute("value");
  const doing = status === "waiting" ? "Waiting" : tasks.at(-1)?.label;
  one("progress + span", HTMLElement, item).textContent = doing ?? "";
}

/** @param {Job["comparison"]} rows */
function comparison(rows = {}) {
  const [first] = Object.values(rows);
  if (!first) return null;
  /** @type {(cell: "th" | "td", texts: string[]) => HTMLElement} */
  const line = (cell, texts) => element("tr", {}, ...texts.map((text) => element(cell, {}, text)));
  const body = Object.entries(rows).map(([name, metrics]) =>
    line("td", [name, ...Object.values(metrics).map(({ mean }) => mean.toFixed(1))]),
  );
  return element("table", {}, line("th", ["On held-out labels", ...Object.keys(first)]), ...body);
}
