// Shows the server's jobs, and this tab's own notices, until they are dismissed.

import { send, url } from "./api.js";
import { button, byId, counted, element, plain, save, toast } from "./dom.js";
import { render, tag, tool } from "./lists.js";
import { search } from "./question.js";
import { isActive, onChange, poll, server } from "./server.js";

const AWAITED = "vidspan-awaited"; // the jobs that this tab started, which a reload must not forget
const DOWNLOAD_MS = 60_000; // by then a download has begun, and its file may go

const awaited = new Set(JSON.parse(sessionStorage.getItem(AWAITED)));
const delivered = new Set();
const notices = new Map();
let active = [];
let ids = 0;

const remember = () => sessionStorage.setItem(AWAITED, JSON.stringify([...awaited]));
const dismiss = (id) => send("DELETE", `jobs/${id}`).finally(poll);

export async function startJob(kind, body = {}) {
  awaited.add((await send("POST", `jobs/${kind}`, body)).id);
  remember();
  await poll();
}

/** Lists something that this tab does as if it were a job. Returns a function that changes or, with null, removes it. */
export function notice(fields) {
  const id = `notice-${++ids}`;
  const change = (changes) => {
    if (changes) notices.set(id, { id, status: "done", tasks: [], warnings: [], ...notices.get(id), ...changes });
    else notices.delete(id);
    draw();
  };
  change({ ...fields, dismiss: () => change(null) });
  return change;
}

function follow() {
  const listed = new Set(server.isOffline ? [] : server.jobs.map((job) => job.id));
  for (const job of server.jobs.filter((one) => awaited.has(one.id) && !isActive(one))) {
    awaited.delete(job.id);
    if (job.file) deliver(job);
    else if (job.kind === "index" && job.status === "done") toast(`Done: ${job.summary}`, 5);
  }
  remember();
  if (!server.isOffline) {
    for (const { title } of active.filter((job) => job.wasCutOff && !listed.has(job.id))) notice({ title, error: "It was cut off when the server stopped." });
  }
  active = server.jobs.filter(isActive).map((job) => ({ ...job, wasCutOff: server.isOffline }));
  draw();
}

function deliver(job) {
  save(url(`jobs/${job.id}/file`));
  toast(`Exported ${job.file}`);
  if (job.warnings.length) return;
  delivered.add(job.id);
  setTimeout(() => dismiss(job.id).catch(() => {}), DOWNLOAD_MS);
}

/** Each look at a folder gives its warnings again, so only the latest is shown. */
const repeats = (later, job) =>
  job.kind === "index" && job.status === "done" && job.warnings.length && job.warnings.every((text) => later.warnings.includes(text));

function draw() {
  const isNews = (job) => isActive(job) || job.error || job.warnings.length || job.model || (job.file && !delivered.has(job.id));
  const jobs = server.jobs.filter(isNews).map((job) => (server.isOffline && isActive(job) ? { ...job, status: "failed", error: "The server does not answer." } : job));
  const all = [...jobs.filter((job, index) => !jobs.slice(index + 1).some((later) => repeats(later, job))), ...notices.values()].reverse();
  // Progress is set in place, so that Cancel is not replaced under the pointer.
  render(byId("jobs"), all.map((job) => ({ ...job, tasks: undefined })), (job) => job.id, row);
  all.forEach((job, index) => isActive(job) && showProgress(byId("jobs").children[index], job));
}

function row(job) {
  const cancel = job.cancel ?? (() => send("POST", `jobs/${job.id}/cancel`).finally(poll));
  const close = job.dismiss ?? (() => Promise.all(server.jobs.filter((one) => one.id === job.id || repeats(job, one)).map((one) => dismiss(one.id))));
  const end = isActive(job) ? button(job.cancelling ? "Cancelling…" : "Cancel", cancel, { disabled: job.cancelling }) : tool("×", "Dismiss", close);
  const warnings = element("ul", { className: "notes" }, ...job.warnings.map((text) => element("li", {}, plain(text))));
  const offers = [
    job.file && button("Download", () => save(url(`jobs/${job.id}/file`))),
    job.model && button(`Search with ${job.model}`, () => search({ model: job.model })),
  ];
  return element(
    "li",
    { className: job.error ? "failed" : "" },
    element("div", { className: "row" }, tag(heading(job), "title", job.title), end),
    isActive(job) && element("div", { className: "row" }, element("progress", { ariaLabel: job.title }), element("span", { className: "file" })),
    job.error && element("p", { className: "bad" }, plain(job.error)),
    job.warnings.length > 2 ? element("details", {}, element("summary", { className: "warning" }, counted(job.warnings.length, "warning")), warnings) : warnings,
    job.model && comparison(job.comparison),
    job.model && element("p", {}, job.summary),
    ...offers,
  );
}

function heading({ kind, status, title, summary, model, file }) {
  if (status !== "done") return title;
  return { index: `Indexed: ${summary}`, export: `Exported ${file}`, train: `Trained ${model}` }[kind] ?? title;
}

function showProgress(item, { status, tasks }) {
  const bar = item.querySelector("progress");
  const share = tasks.find((task) => task.progress !== null)?.progress;
  if (share === undefined) bar.removeAttribute("value");
  else bar.value = share;
  bar.nextSibling.textContent = status === "waiting" ? "Waiting" : (tasks.at(-1)?.label ?? "");
}

function comparison(rows) {
  const [first] = Object.values(rows);
  if (!first) return null;
  const line = (cell, texts) => element("tr", {}, ...texts.map((text) => element(cell, {}, text)));
  const body = Object.entries(rows).map(([name, row]) => line("td", [name, ...Object.values(row).map(({ mean }) => mean.toFixed(1))]));
  return element("table", {}, line("th", ["Held-out videos", ...Object.keys(first)]), ...body);
}

onChange("jobs", follow);
