// The search box and its filters, which write to the address and show what is in it.

/** @import { Parameters, Video } from "./types.js" */
import { address, go, NO_MOMENT, pick, watch } from "./address.js";
import { framesUrl, latestOnly, send, url } from "./api.js";
import { button, byId, element, fill, inputById, one, selectById } from "./dom.js";
import { onChange, server } from "./server.js";

const MAX_LISTED_VIDEOS = 300;
export const NO_IMAGE = { picture: "", frame_of: "", frame_at: "", frame_box: "" };
/**
 * The filters that can be folded away, each with the text that shows it to be on.
 * @type {Record<string, (value: string) => string>}
 */
const FOLDED = {
  all: () => "every occurrence",
  sort: () => "by time",
  labels: () => "ignoring my verdicts",
  verify: () => "no second look",
  exclude: (text) => `not ${lines(text).join(", ")}`,
  then: (text) => `then ${text}`,
  then_within: (seconds) => `within ${seconds} s`,
  min_length: (seconds) => `${seconds} s or longer`,
  max_length: (seconds) => `${seconds} s or shorter`,
  after: (date) => `from ${date.replace("T", " ")}`,
  before: (date) => `before ${date.replace("T", " ")}`,
  zone: () => "in the zone",
  moving: (way) => `moving ${way}`,
  camera: (name) => `camera ${name}`,
};
const DATES = ["after", "before"];
const OF_VIDEOS = [...DATES, "camera"]; // these filter the list of videos too
const QUESTION_KEYS = ["query", ...Object.keys(NO_IMAGE)];
export const SEARCH_KEYS = [
  ...QUESTION_KEYS,
  ...["match", "scope", "model", "min_score"],
  ...Object.keys(FOLDED),
];

const listVideos = latestOnly();
/** @type {Video[]} */
let videos = [];
/** @type {Video[]} the open one, as a large library is not listed in full */
let offered = [];
/** @type {(search: { isRepeat: boolean }) => void} */
let afterSearch = () => {};

const lines = (text = "") => text.split("\n").flatMap((line) => line.trim() || []);
const pictures = () => address.picture?.split(",") ?? [];
/** @param {string} name */
const field = (name) =>
  /** @type {HTMLInputElement} */ (one(`#filters [name=${name}]`, HTMLElement));

export const hasImage = () => Boolean(address.picture || address.frame_of);
export const isAsking = () => Boolean(address.query) || hasImage();
/** @returns {Parameters} */
export const question = () => ({ ...pick([...QUESTION_KEYS, "model"]), picture: pictures() });

/**
 * The parameters of the search that the address describes.
 * @returns {Parameters}
 */
export function parameters() {
  const { scope, exclude, match, then_within, labels, ...rest } = pick(SEARCH_KEYS);
  const [kind, id] = scope?.split(":") ?? [];
  return {
    ...rest,
    ...(id && { [kind]: id }),
    picture: pictures(),
    exclude: lines(exclude),
    match: hasImage() ? "" : match,
    then_within: rest.then && then_within,
    labels: !labels,
  };
}

/** @param {typeof afterSearch} listener */
export function onSearch(listener) {
  afterSearch = listener;
}

/**
 * Starts a search. It closes the open moment, which belonged to the last one.
 * @param {Parameters} [changes]
 */
export function search(changes = {}) {
  const state = () => JSON.stringify([pick(SEARCH_KEYS), address.view]);
  const before = state();
  const query = inputById("query").value.trim();
  go({ query, min_score: "", top: "", view: "", browse: "", ...NO_MOMENT, ...changes });
  afterSearch({ isRepeat: before === state() });
}

/** @param {File[]} files Examples of one thing. */
export async function searchWithImages(files) {
  const uploaded = await Promise.all(files.map((file) => send("POST", "pictures", file)));
  search({ ...NO_IMAGE, query: "", picture: uploaded.map(({ id }) => id).join() });
}

/**
 * @param {string} id
 * @param {number} time
 * @param {number[] | null} [box] If given, it searches for the thing that is in it.
 */
export function searchWithFrame(id, time, box) {
  const frame_box = box?.map((side) => side.toFixed(3)).join();
  search({ ...NO_IMAGE, query: "", frame_of: id, frame_at: time, frame_box });
}

/** @param {Video} video */
export function offerScope(video) {
  offered = [video];
  showFilters();
}

export function initQuestion() {
  watch(["query"], showQuery);
  watch(Object.keys(NO_IMAGE), showImages);
  watch(["scope", "model"], showFilters);
  watch([...Object.keys(FOLDED), ...QUESTION_KEYS], showActiveFilters);
  for (const key of ["match", ...Object.keys(FOLDED)]) watch([key], () => showValue(key));
  onChange("library", async () => {
    showFilters();
    ({ videos } = await listVideos("videos", { limit: MAX_LISTED_VIDEOS }).catch(() => ({
      videos,
    })));
    showFilters();
  });
  for (const id of ["search", "filters"]) {
    byId(id).addEventListener("submit", (event) => event.preventDefault());
  }
  byId("search").addEventListener("submit", () => search());
  byId("filters").addEventListener("change", ({ target }) => {
    const key = /** @type {HTMLInputElement} */ (target).name.replace("_time", "");
    search({ [key]: valueOf(key) });
  });
  byId("drop-picture").addEventListener("click", () => search(NO_IMAGE));
}

/** @param {string} key A date has a second field, for a time that may be left empty. */
function valueOf(key) {
  const value = field(key).value.trim();
  const time = DATES.includes(key) && field(`${key}_time`).value;
  return value && time ? `${value}T${time}` : value;
}

/** @param {string} key */
function showValue(key) {
  const value = address[key] ?? "";
  if (valueOf(key) === value) return; // or a date that is being typed would start again
  if (!DATES.includes(key)) {
    field(key).value = value;
    return;
  }
  field(key).value = value.slice(0, 10);
  field(`${key}_time`).value = value.slice(11, 16);
}

function showQuery() {
  // Text that was typed after pressing Enter, or before the page was ready, is left alone.
  const box = inputById("query");
  const { query = "" } = address;
  if (box.value.trim() !== query && (query || box.dataset.shown)) box.value = query;
  box.dataset.shown = query;
  document.title = query ? `${query} – vidspan` : "vidspan";
}

function showImages() {
  const { frame_of, frame_at = 0 } = address;
  const sources = pictures().map((id) => url(`pictures/${id}`));
  if (frame_of) sources.push(framesUrl(frame_of, frame_at, frame_at));
  const images = sources.map((src) => element("img", { src, alt: "An image to search with" }));
  byId("picture").hidden = !hasImage();
  byId("pictures").replaceChildren(...images);
  showFilters();
}

function showFilters() {
  const { folders, models, has_verifier } = server.library;
  const { scope = "", model = "" } = address;
  const scopes = new Map([["", "All videos"]]);
  for (const { id, path, videos: count } of folders) {
    scopes.set(`folder:${id}`, `${path.split(/[/\\]/).slice(-2).join("/")}/ (${count})`);
  }
  for (const video of [...videos, ...offered]) scopes.set(`video:${video.id}`, video.title);
  const unlisted = scope.startsWith("video") ? "One video" : "One folder";
  fill(selectById("scope"), [...scopes], scope, unlisted);
  const named = models.map((name, number) => [number ? name : "", name]);
  fill(selectById("model"), named, model);
  byId("second-look").hidden = !has_verifier;
  selectById("match").disabled = hasImage();
}

function showActiveFilters() {
  const chips = Object.entries(FOLDED).flatMap(([key, describe]) => {
    const value = address[key];
    if (!value) return [];
    const isWaiting = !isAsking() && !OF_VIDEOS.includes(key);
    const text = `${describe(value)}${isWaiting ? ", once you search" : ""} ×`;
    const looks = { title: "Remove this filter", className: isWaiting ? "muted" : "" };
    return button(text, () => search({ [key]: "" }), looks);
  });
  byId("active-filters").replaceChildren(...chips);
}
