// The search screen: the moments that were found, or with no query the videos.

import { address, go, NO_MOMENT, watch } from "./address.js";
import { framesUrl, getLines, latestOnly } from "./api.js";
import { afterStep, keyOf } from "./checking.js";
import { byId, clock, counted, element } from "./dom.js";
import { offerExport } from "./exporting.js";
import { card, Screen, span, tag, VERDICTS } from "./lists.js";
import { isAsking, parameters, question, search, SEARCH_KEYS } from "./question.js";
import { addSelects } from "./selects.js";
import { announce, isIndexing, onChange, server } from "./server.js";

const [PAGE, VIDEO_PAGE, MAX_RESULTS] = [10, 50, 1000];
const MATCHED = { words: "words said", meaning: "meaning said", "written meaning": "meaning written" };

export let moments = []; // as the API gives them, each with its `query` and a `key`
const screen = new Screen("found", load);
const fetchLabels = latestOnly();
let loading = new AbortController(); // of the list
let found = null; // the answer that is shown, with the parameters that it was for
let labels = [];
let isLoading = false; // until the first answer, after which the verifier may go on
let isOutdated = false; // whether the library has changed since `found` was asked for
let opensFirst = false;

const count = (page) => Math.min(Number(address.top) || page, MAX_RESULTS);
const showMore = (page, changes) => go({ top: count(page) + page, ...changes }, { replace: true });
const sentence = () => (address.query && address.then ? `${address.query}, then ${address.then}` : (address.query ?? ""));

const unrefused = () => moments.filter((moment) => !moment.isRefused);
const partialTag = (video) => video.is_partial && tag("partial", "warning", "This video is still being indexed");

export const partsOf = (moment) => (moment.parts.length ? moment.parts : [moment]);

/** A moment that crosses files opens in the first of them, and plays on through the rest. */
export function opening(moment) {
  const [{ video, start, end }] = partsOf(moment);
  return { video: video.id, start, end, sentence: moment.query, item: moment.key };
}

function crossing({ parts }) {
  const seconds = parts.reduce((sum, { start, end }) => sum + end - start, 0);
  return parts.length && tag(`${seconds.toFixed(1)} s in ${parts.length} files`, "muted", parts.map(({ video }) => video.title).join("\n"));
}

/** Asks for the whole list each time, as a later page alone would not fit if the library has grown. */
async function load() {
  const asked = isAsking() ? { ...parameters(), top: address.all ? PAGE : count(PAGE) } : { limit: count(VIDEO_PAGE) };
  const key = JSON.stringify(asked);
  if (found?.key === key && !isOutdated && !isLoading) return show();
  if (isAsking() && found?.key !== key) screen.wait("Searching…");
  loading.abort();
  const { signal } = (loading = new AbortController());
  [isLoading, isOutdated] = [true, false];
  try {
    for await (const answer of getLines(isAsking() ? "search/stream" : "videos", asked, signal)) {
      found = isLoading ? { key, ...answer } : { key, ...answer, moments: afterStep(found.moments, answer, address.item) };
      isLoading = false;
      show();
    }
  } catch (error) {
    [found, isLoading] = [null, false];
    adopt([]);
    throw error;
  }
  if (isOutdated && !signal.aborted) screen.refresh();
}

function show() {
  adopt(found.moments ?? []);
  draw();
  if (opensFirst && moments.length && !address.video) go({ ...NO_MOMENT, ...opening(moments[0]) }, { replace: true });
  opensFirst &&= !moments.length && found.unchecked > 0;
}

function adopt(listed) {
  moments = listed.map((moment) => ({ ...moment, query: sentence(), key: keyOf(moment) }));
  byId("show-export").hidden = byId("select-all").hidden = !unrefused().length;
  byId("checking").textContent = found?.unchecked ? `Taking a second look: ${found.unchecked} to go` : "";
  screen.note(found?.notes ?? []);
  announce("results");
}

function draw() {
  if (found?.moments) drawMoments();
  else if (found) drawVideos();
}

function drawMoments() {
  if (!moments.length && found.unchecked) return screen.wait("Searching…");
  const listed = unrefused().length;
  const isWeak = address.min_score === "0";
  const hasMore = (found.more || moments.length > count(PAGE)) && count(PAGE) < MAX_RESULTS;
  const weaker = moments.length && !isWeak && !address.all && ["Show weaker matches", () => showMore(PAGE, { min_score: 0 })];
  const title = isWeak ? `The ${listed} nearest` : `${found.more ? "The best " : ""}${counted(listed, "moment")}`;
  const shown = moments.slice(0, count(PAGE)).map((moment) => ({ ...moment, verdict: verdictOn(moment), match: address.match }));
  screen.show(listed ? title : "No match", shown, (moment) => moment.key, momentCard, hasMore ? ["Show more", () => showMore(PAGE)] : weaker);
  if (moments.length) return;
  if (!server.library.videos) return explainNoVideos();
  const partly = isIndexing() ? " Some videos are still being indexed." : "";
  const nearest = !isWeak && ["Show the nearest anyway", () => search({ query: address.query, min_score: 0 })];
  const isLacking = found.notes.some((note) => note.startsWith("None of these videos has")) && address.match !== "both";
  if (isLacking) screen.explain("Nothing is indexed for this", "Transcribe videos, or read their text, in the library.", ["Open the library", () => go({ view: "library" })]);
  else screen.explain("Nothing matches well", `Describe it as a caption would, or search more widely.${partly}`, nearest);
}

function momentCard(moment) {
  const { score, matched, recorded, camera, copies, verdict, verified, isRefused } = moment;
  const [first] = partsOf(moment);
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--score", `${100 * score}%`);
  const [className, text] = VERDICTS[verdict] ?? [];
  return card({
    opens: opening(moment),
    still: framesUrl(moment.video.id, moment.peak, moment.peak),
    title: first.video.title,
    lines: [tag(span(first), "time"), crossing(moment), ...[moment.said, moment.written].filter(Boolean).map((quote) => element("q", {}, quote))],
    tags: [
      !isRefused && bar,
      !isRefused && tag(score.toFixed(2), "", "Score"),
      isRefused ? tag("not confirmed", "warning", "A second look did not find this here") : verified && tag("verified", "muted", "A second look is part of the score"),
      moment.match && tag(matched.map((way) => MATCHED[way] ?? way).join(", ")),
      tag(recorded?.slice(0, 16).replace("T", " "), "muted", camera ?? ""),
      copies.length && tag(`+${copies.length} ${copies.length > 1 ? "copies" : "copy"}`, "muted", copies.join("\n")),
      tag(text, className),
      partialTag(moment.video),
    ],
  });
}

function drawVideos() {
  const { videos, total } = found;
  const build = ({ id, title, duration, has_speech, is_partial }) =>
    card({ opens: { video: id, start: 0, end: duration, item: id }, title, lines: [tag(clock(duration, 0), "time")], tags: [has_speech && tag("has speech"), partialTag({ is_partial })] });
  const more = videos.length < Math.min(total, MAX_RESULTS) && ["Show more", () => showMore(VIDEO_PAGE)];
  screen.show(counted(total, "video"), videos, (video) => video.id, build, more);
  if (!total) explainNoVideos();
}

function explainNoVideos() {
  if (isIndexing()) return screen.explain("Indexing", "Each video appears here when it is ready.");
  const add = ["Add videos…", () => byId("video-file").click()];
  screen.explain("No videos yet", "Add some here, or start the server with a folder: vidspan serve FOLDER", add);
}

/** The verdict of the label that overlaps a result most, if by half or more. */
function verdictOn({ video, start, end, query }) {
  const overlap = (label) => (Math.min(end, label.end) - Math.max(start, label.start)) / (Math.max(end, label.end) - Math.min(start, label.start));
  const own = labels.filter((label) => label.video.id === video.id && label.query === query.normalize("NFC"));
  const [best] = own.filter((label) => label.verdict === "absent" || overlap(label) >= 0.5).sort((a, b) => overlap(b) - overlap(a));
  return best?.verdict;
}

async function loadLabels() {
  ({ labels } = sentence() ? await fetchLabels("labels/items", { query: sentence(), limit: MAX_RESULTS }).catch(() => ({ labels })) : { labels: [] });
  if (!isLoading) draw();
}

const unrejected = () => unrefused().filter((moment) => !["reject", "absent"].includes(verdictOn(moment)));

export function exportResults() {
  const accepted = labels.filter((label) => label.verdict === "accept");
  return offerExport({ "These results, but the rejected": unrejected(), "What is accepted for this sentence": accepted }, { question: question() });
}

export const selectResults = () => addSelects(unrejected());

watch([...SEARCH_KEYS, "top"], screen.refresh);
watch(["query", "then"], loadLabels);
onChange("labels", loadLabels);
onChange("library", () => {
  isOutdated = true;
  if (!isLoading && !found?.unchecked) screen.refresh();
});
addEventListener("searched", ({ detail }) => {
  opensFirst = true;
  isOutdated ||= detail.isRepeat;
  if (detail.isRepeat) screen.refresh();
});
