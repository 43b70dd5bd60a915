// The library's contents, uploads, and indexing progress.

import { get, post, upload } from "./api.js";
import { byId, counted, element, fill, toast } from "./dom.js";

const MAX_LISTED_VIDEOS = 300;

export const library = { videos: 0, has_speech: false, isBusy: false };
let listed = [];
let openVideo = null;
let uploads = 0;
let turns = 0; // counts requests, so that stale responses are dropped
let timer;

/** Fills the scope menu. It includes the open video, as a large library is not listed in full. */
export function offerScopes(video = openVideo) {
  openVideo = video;
  const [select, choices] = [byId("scope"), new Map([["", "All videos"]])];
  for (const { id, path, videos } of library.folders ?? []) {
    choices.set(`folder:${id}`, `${path.split(/[/\\]/).slice(-2).join("/")}/ (${videos})`);
  }
  for (const item of video ? [...listed, video] : listed) choices.set(`video:${item.id}`, item.name);
  if (select.value.startsWith("video:")) choices.set(select.value, select.selectedOptions[0].text);
  fill(select, [...choices]);
}

export function scope() {
  const [kind, id] = byId("scope").value.split(":");
  return id ? { [kind]: id } : {};
}

/** Polls until indexing is done. `onChange` is called when the searchable videos change. */
export async function watchLibrary(onChange) {
  const turn = ++turns;
  let pause = 5000; // a request that fails is made again, as the server may be back by then
  clearTimeout(timer);
  try {
    const indexing = await get("indexing"); // first, so that if it is done, what follows is final
    const [about, some] = await Promise.all([get("library"), get("videos", { limit: MAX_LISTED_VIDEOS })]);
    if (turn !== turns) return;
    const before = searchable();
    Object.assign(library, about, { isBusy: indexing.busy });
    showChoices(some.videos);
    showIndexing(indexing);
    if (before !== searchable()) await onChange();
    pause = library.isBusy && 700;
  } finally {
    if (turn === turns && pause) timer = setTimeout(() => watchLibrary(onChange).catch(() => {}), pause);
  }
}

const searchable = () => [library.videos, library.has_speech, library.isBusy].join();

function showChoices(videos) {
  listed = videos;
  fill(byId("model"), library.models.map((name) => [name, name]));
  byId("choose-video").title = `Up to ${megabytes(library.upload_limit)} each. You can also drop one here.`;
  offerScopes();
}

function showIndexing({ busy, tasks, problems }) {
  if (!uploads) showProgress(busy && tasks.map((task) => task.label).join(": "), tasks.at(-1)?.progress);
  const [summary, list] = byId("problems").children;
  byId("problems").hidden = !problems.length;
  summary.textContent = `${counted(problems.length, "problem")} in indexing`;
  list.replaceChildren(...problems.slice(0, 100).map((text) => element("li", {}, text)));
}

export const lookForChanges = () => post("indexing", {});

export async function addVideo(file) {
  if (file.size > library.upload_limit) {
    const limit = megabytes(library.upload_limit);
    throw new Error(`${file.name} is over the limit of ${limit}. Give its folder to vidspan serve instead.`);
  }
  uploads += 1;
  try {
    await upload(file, (share) => showProgress(`Sending ${file.name}`, share));
  } finally {
    uploads -= 1;
    showProgress(false);
  }
  toast(`Added ${file.name}`);
}

function showProgress(label, share) {
  const [text, bar] = byId("indexing").children;
  byId("indexing").hidden = label === false;
  text.textContent = label || "Indexing";
  if (Number.isFinite(share)) bar.value = share;
  else bar.removeAttribute("value");
}

const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString()} MB`;
