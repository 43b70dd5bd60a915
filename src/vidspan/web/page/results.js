// The search screen: the moments that were found, or with no query the videos.

/** @import { Answer, Label, Moment, Offer, Opening, Parameters } from "./types.js" */
import { address, go, NO_MOMENT, watch } from "./address.js";
import { getLines, latestOnly } from "./api.js";
import { browsedMoment, showVideos } from "./browsing.js";
import { divider } from "./cards.js";
import { afterStep, below, downTo, keyOf } from "./checking.js";
import { byId } from "./dom.js";
import { offerExport } from "./exporting.js";
import { Screen } from "./lists.js";
import { explainNoMatch } from "./no_match.js";
import { isAsking, onSearch, parameters, question, SEARCH_KEYS } from "./question.js";
import { opening, resultCard } from "./result_cards.js";
import { addSelects } from "./selects.js";
import { announce, onChange } from "./server.js";
import { iou, isSameMoment } from "./spans.js";
import { counted, sentenceKey } from "./text.js";

/** @typedef {Answer & { asked: Parameters }} Found */

const PAGE = 10;
const MAX_RESULTS = 1000;

const screen = new Screen("found", load);
const fetchLabels = latestOnly();
let loading = new AbortController();
/** @type {Found | null} the answer that is shown */
let found = null;
/** @type {Moment[]} the rows that stay above that answer's */
let kept = [];
/** @type {Moment[]} all rows */
let moments = [];
/** @type {Set<string>} the rows with which a later page of an order by time starts */
let pageStarts = new Set();
/** @type {{ sentence: string, labels: Label[] }} */
let judged = { sentence: "", labels: [] };
let isLoading = false; // until the first answer, after which the verifier may go on
/** @type {"" | "library" | "verdicts"} what has changed since `found` was asked for */
let outdatedBy = "";
let opensFirst = false;

const count = () => Math.min(Number(address.top) || PAGE, MAX_RESULTS);
const unrefused = () => moments.filter((moment) => !moment.isRefused);

function sentence() {
  const { query = "", then } = address;
  return query && then ? `${query}, then ${then}` : query;
}

/** @param {Parameters} [changes] */
const showMore = (changes) => go({ top: count() + PAGE, ...changes }, { replace: true });

export function initResults() {
  screen.init();
  watch([...SEARCH_KEYS, "top", "browse"], () => screen.refresh());
  watch(["layout"], showLayout);
  watch(["query", "then"], loadLabels);
  onChange("labels", loadLabels);
  onChange("library", () => outdate("library"));
  onSearch(({ isRepeat }) => {
    opensFirst = true;
    if (!isRepeat) return;
    outdatedBy = "library";
    screen.refresh();
  });
}

export const toggleLayout = () => go({ layout: address.layout ? "" : "grid" }, { replace: true });

function showLayout() {
  const isGrid = address.layout === "grid";
  document.body.classList.toggle("grid", isGrid);
  byId("layout").textContent = isGrid ? "List" : "Grid";
  screen.refresh();
}

/** @param {string} key */
export const findMoment = (key) => moments.find((one) => one.key === key) ?? browsedMoment(key);

/**
 * The results in a video, but for one, each with its rank.
 * @param {string} video
 * @param {string} item
 * @returns {(Opening & { rank: number })[]}
 */
export const otherResults = (video, item) =>
  moments
    .map((moment, index) => ({ ...opening(moment, labelOn(moment)), rank: index + 1 }))
    .filter((other) => other.video === video && other.item !== item);

/** @param {"library" | "verdicts"} cause */
function outdate(cause) {
  if (outdatedBy !== "verdicts") outdatedBy = cause;
  if (!isLoading && !found?.unchecked) screen.refresh();
}

/**
 * Asks for the whole list each time, as a later page alone would not fit a library that has grown.
 * @returns {Promise<void>}
 */
async function load() {
  if (!isAsking()) {
    loading.abort();
    isLoading = false;
    adopt(null);
    return showVideos(screen);
  }
  const asked = { ...parameters(), top: address.all ? PAGE : count() };
  const isShown = JSON.stringify(found?.asked) === JSON.stringify(asked);
  if (isShown && !outdatedBy && !isLoading) return draw();
  if (!isShown) screen.wait("Searching…");
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  const cause = outdatedBy;
  outdatedBy = "";
  isLoading = true;
  try {
    for await (const step of getLines("search/stream", asked, signal)) {
      if (isLoading) keepRows(asked, cause);
      const rows = isLoading ? step.moments : afterStep(found?.moments ?? [], step, address.item);
      isLoading = false;
      adopt({ ...step, asked, moments: rows });
      draw();
    }
  } catch (error) {
    isLoading = false;
    adopt(null);
    throw error;
  }
  if (outdatedBy && !signal.aborted) screen.refresh();
}

/**
 * Decides which rows stay where they are, as a new answer comes in.
 * @param {Parameters} asked
 * @param {string} cause
 */
function keepRows(asked, cause) {
  /** @param {Parameters} [one] */
  const searchOf = (one) => JSON.stringify({ ...one, top: "", min_score: "" });
  const isSameSearch = searchOf(found?.asked) === searchOf(asked) && !opensFirst;
  const isNextPage = isSameSearch && Number(asked.top) > Number(found?.asked.top);
  const hasMovedOn = kept.length > 0 || cause === "verdicts";
  if (isNextPage && (address.sort || hasMovedOn)) kept = moments;
  else kept = isSameSearch && hasMovedOn ? downTo(moments, address.item) : [];
  if (!kept.length) pageStarts = new Set();
  else if (isNextPage && address.sort) pageStarts.add(keyOf(kept[kept.length - 1]));
}

/** @param {Found | null} answer */
function adopt(answer) {
  found = answer;
  const rows = answer ? below(kept, answer.moments) : [];
  moments = rows.map((moment) => ({ ...moment, query: sentence(), key: keyOf(moment) }));
  byId("show-export").hidden = byId("select-all").hidden = !unrefused().length;
  const unchecked = answer?.unchecked;
  byId("checking").textContent = unchecked ? `Taking a second look: ${unchecked} to go` : "";
  screen.note(answer?.notes ?? []);
  announce("results");
  if (opensFirst && moments.length && !address.video) {
    go({ ...NO_MOMENT, ...opening(moments[0], labelOn(moments[0])) }, { replace: true });
  }
  opensFirst &&= !moments.length && Boolean(unchecked);
}

function draw() {
  if (!found) return;
  if (!moments.length && found.unchecked) return screen.wait("Searching…");
  const isWeak = address.min_score === "0";
  const room = Math.max(count(), downTo(moments, address.item).length);
  const hasMore = (found.more || moments.length > room) && room < MAX_RESULTS;
  /** @type {Offer} */
  const weaker = ["Show weaker matches", () => showMore({ min_score: 0 })];
  const rows = moments.slice(0, room).flatMap((moment, index) => {
    const row = { key: moment.key, moment, label: labelOn(moment), match: address.match };
    const startsPage = pageStarts.has(moments[index - 1]?.key);
    return startsPage ? [{ ...row, key: `page-${index}` }, row] : [row];
  });
  screen.show(title(found.more, isWeak), rows, {
    keyOf: ({ key }) => key,
    build: ({ key, moment, label }) =>
      key === moment.key ? resultCard(moment, label) : divider("Weaker matches, by time"),
    more: hasMore ? () => showMore() : undefined,
    otherwise: moments.length && !isWeak && !address.all ? weaker : undefined,
  });
  if (!moments.length) explainNoMatch(screen, found);
}

/** @type {(hasMore: boolean, isWeak: boolean) => string} */
function title(hasMore, isWeak) {
  const listed = unrefused().length;
  if (!listed) return "No match";
  if (isWeak) return `The ${listed} nearest`;
  return `${hasMore ? "The best " : ""}${counted(listed, "moment")}`;
}

/**
 * The label on a result: that which overlaps it most, or one that says that its video has no match.
 * @param {Moment} moment
 */
function labelOn(moment) {
  if (judged.sentence !== sentenceKey(moment.query)) return undefined;
  const own = judged.labels.filter(({ video }) => video.id === moment.video.id);
  const onSpans = own.filter(({ verdict }) => verdict === "accept" || verdict === "reject");
  const [best] = onSpans.sort((one, other) => iou(other, moment) - iou(one, moment));
  // Of two things that are in view at once, only one has a label's ends.
  const rivals = moments.filter((other) => other.region && other.video.id === moment.video.id);
  const isOwn = best && rivals.every((other) => iou(other, best) <= iou(moment, best));
  if (isOwn && isSameMoment(best, moment)) return best;
  return own.find(({ verdict }) => verdict === "absent");
}

async function loadLabels() {
  const key = sentenceKey(sentence());
  if (!key) return;
  const asked = { query: sentence(), limit: MAX_RESULTS };
  const { labels } = await fetchLabels("labels/items", asked).catch(() => judged);
  const isNews =
    key === judged.sentence && JSON.stringify(labels) !== JSON.stringify(judged.labels);
  judged = { sentence: key, labels };
  if (!isLoading && isAsking()) draw();
  if (isNews && !address.labels) outdate("verdicts");
}

/** Those that the user has trimmed and accepted have the user's ends. */
const unrejected = () =>
  unrefused().flatMap((moment) => {
    const label = labelOn(moment);
    if (!label || (label.verdict === "accept" && moment.parts.length)) return [moment];
    return label.verdict === "accept" ? [{ ...moment, start: label.start, end: label.end }] : [];
  });

export function exportResults() {
  const labels = judged.sentence === sentenceKey(sentence()) ? judged.labels : [];
  const choices = {
    "These results, but the rejected": unrejected(),
    "What is accepted for this sentence": labels.filter(({ verdict }) => verdict === "accept"),
  };
  return offerExport(choices, { question: question() });
}

export const selectResults = () => addSelects(unrejected());
