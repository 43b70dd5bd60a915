// The search box and its filters, which write to the address and show what is in it.

import { address, go, NO_MOMENT, pick, watch } from "./address.js";
import { framesUrl, latestOnly, send, url } from "./api.js";
import { button, byId, fill, reporting } from "./dom.js";
import { onChange, server } from "./server.js";

const MAX_LISTED_VIDEOS = 300;
const NO_IMAGE = { picture: "", frame_of: "", frame_at: "", frame_box: "" };
// Those that can be folded away, each with the text that shows it to be on.
const FOLDED = {
  all: () => "every occurrence",
  sort: () => "by time",
  verify: () => "no second look",
  exclude: (text) => `not ${lines(text).join(", ")}`,
  then: (text) => `then ${text}`,
  then_within: (seconds) => `within ${seconds} s`,
  min_length: (seconds) => `${seconds} s or longer`,
  max_length: (seconds) => `${seconds} s or shorter`,
  after: (date) => `from ${date}`,
  before: (date) => `before ${date}`,
  zone: () => "in the zone",
  moving: (way) => `moving ${way}`,
  camera: (name) => `camera ${name}`,
};
const FILTERS = ["match", "scope", "model", ...Object.keys(FOLDED)];
export const SEARCH_KEYS = ["query", ...Object.keys(NO_IMAGE), ...FILTERS, "min_score"];

const lines = (text = "") => text.split("\n").map((line) => line.trim()).filter(Boolean);
const hasImage = () => Boolean(address.picture || address.frame_of);
const fields = byId("filters").elements;
const listVideos = latestOnly();
let videos = [];
let openVideo = null;

export const isAsking = () => Boolean(address.query) || hasImage();
export const question = () => pick(["query", ...Object.keys(NO_IMAGE), "model"]);

/** The parameters of the search that the address describes. */
export function parameters() {
  const { scope, exclude, match, then_within, ...rest } = pick(SEARCH_KEYS);
  const [kind, id] = scope?.split(":") ?? [];
  return { ...rest, ...(id && { [kind]: id }), exclude: lines(exclude), match: hasImage() ? "" : match, then_within: rest.then && then_within };
}

/** Starts a search. It closes the open moment, which belonged to the last one. */
export function search(changes = {}) {
  const before = JSON.stringify([pick(SEARCH_KEYS), address.view]);
  go({ query: byId("query").value.trim(), min_score: "", top: "", view: "", ...NO_MOMENT, ...changes });
  const isRepeat = before === JSON.stringify([pick(SEARCH_KEYS), address.view]);
  dispatchEvent(new CustomEvent("searched", { detail: { isRepeat } }));
}

export async function searchWithImage(file) {
  const { id } = await send("POST", "pictures", file);
  search({ ...NO_IMAGE, query: "", picture: id });
}

/** With a `box`, it searches for the thing that is in it. */
export const searchWithFrame = (id, time, box) =>
  search({ ...NO_IMAGE, query: "", frame_of: id, frame_at: time, frame_box: box?.map((side) => side.toFixed(3)).join() });

/** Adds a video to the scopes, as a large library is not listed in full. */
export function offerScope(video) {
  openVideo = video;
  showFilters();
}

function showFilters() {
  const { folders, models } = server.library;
  const scopes = new Map([["", "All videos"]]);
  for (const { id, path, videos: count } of folders) scopes.set(`folder:${id}`, `${path.split(/[/\\]/).slice(-2).join("/")}/ (${count})`);
  for (const video of openVideo ? [...videos, openVideo] : videos) scopes.set(`video:${video.id}`, video.title);
  fill(fields.scope, [...scopes], address.scope ?? "", address.scope?.startsWith("video") ? "One video" : "One folder");
  fill(fields.model, models.map((name, number) => [number ? name : "", name]), address.model ?? "");
  fields.verify.parentElement.hidden = !server.library.has_verifier;
  fields.match.disabled = hasImage();
}

function showActiveFilters() {
  const chips = Object.entries(FOLDED)
    .filter(([key]) => address[key])
    .map(([key, text]) => button(`${text(address[key])} ×`, () => search({ [key]: "" }), { title: "Remove this filter" }));
  byId("active-filters").replaceChildren(...chips);
}

watch(["query"], () => {
  // Text that was typed after pressing Enter, or before the page was ready, is left alone.
  const box = byId("query");
  if (box.value.trim() !== (address.query ?? "") && (address.query || box.dataset.shown)) box.value = address.query ?? "";
  box.dataset.shown = address.query ?? "";
  document.title = address.query ? `${address.query} – vidspan` : "vidspan";
});
watch(Object.keys(NO_IMAGE), () => {
  const { picture, frame_of, frame_at = 0 } = address;
  byId("picture").hidden = !hasImage();
  if (hasImage()) byId("picture").firstChild.src = picture ? url(`pictures/${picture}`) : framesUrl(frame_of, frame_at, frame_at);
  showFilters();
});
watch(["scope", "model"], showFilters);
watch(Object.keys(FOLDED), showActiveFilters);
for (const key of ["match", ...Object.keys(FOLDED)]) watch([key], () => (fields[key].value = address[key] ?? ""));
onChange("library", async () => {
  showFilters();
  ({ videos } = await listVideos("videos", { limit: MAX_LISTED_VIDEOS }).catch(() => ({ videos })));
  showFilters();
});

byId("search").addEventListener("submit", (event) => (event.preventDefault(), search()));
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("filters").addEventListener("change", ({ target }) => search({ [target.name]: target.value.trim() }));
byId("drop-picture").addEventListener("click", reporting(() => search(NO_IMAGE)));
