// With no query: the videos, and below the open one its shots by chapter, or its camera's tracks.

/** @import { Screen } from "./lists.js" */
/** @import { Moment, Video } from "./types.js" */
import { address, go } from "./address.js";
import { latestOnly } from "./api.js";
import { card, divider, tag } from "./cards.js";
import { keyOf } from "./checking.js";
import { explainNoVideos } from "./no_match.js";
import { isAsking, parameters } from "./question.js";
import { crossing, opening, partialTag } from "./result_cards.js";
import { announce } from "./server.js";
import { clock, counted, times } from "./text.js";

/** @typedef {{ key: string, video?: Video, moment?: Moment, text?: string }} Row */

const PAGE = 50;
const MAX_LISTED = 1000;

const fetchVideos = latestOnly();
const fetchOutline = latestOnly();
/** @type {{ video?: string, rows: Row[] }} */
let outline = { rows: [] };

/** @param {string} key */
export const browsedMoment = (key) => outline.rows.find((row) => row.key === key)?.moment;

/** @param {Screen} screen */
export async function showVideos(screen) {
  const limit = Math.min(Number(address.top) || PAGE, MAX_LISTED);
  const { folder, video, after, before, camera } = parameters();
  const asked = { folder, video, after, before, camera, limit };
  /** @type {{ videos: Video[], total: number }} */
  const { videos, total } = await fetchVideos("videos", asked);
  const hasMore = videos.length < Math.min(total, MAX_LISTED);
  const draw = () => {
    if (isAsking()) return;
    const rows = videos.flatMap((one) => [
      { key: one.id, video: one },
      ...(one.id === address.browse && one.id === outline.video ? outline.rows : []),
    ]);
    screen.show(counted(total, "video"), rows, {
      keyOf: ({ key }) => key,
      build: rowFor,
      more: hasMore ? () => go({ top: limit + PAGE }, { replace: true }) : undefined,
    });
    if (!total) explainNoVideos(screen);
  };
  draw();
  if (!address.browse) return;
  await loadOutline(address.browse);
  draw();
}

/** @param {string} video */
async function loadOutline(video) {
  // The video can be watched without it.
  const empty = { groups: [], total: 0 };
  /** @type {{ groups: Moment[][], total: number }} */
  const { groups, total } = await fetchOutline(`videos/${video}/outline`).catch(() => empty);
  /** @type {Row[]} */
  const rows = groups.flatMap((group, index) => [
    { key: `group-${index}`, text: heading(group, index) },
    ...group.map((one) => ({ key: keyOf(one), moment: { ...one, key: keyOf(one), query: "" } })),
  ]);
  const rest = total - groups.flat().length;
  if (rest) rows.push({ key: "rest", text: `${rest.toLocaleString()} more are not listed` });
  const isOneShot = total === 1 && !groups[0][0].kind;
  outline = { video, rows: isOneShot ? [] : rows };
  announce("results");
}

/** @type {(group: Moment[], index: number) => string} */
function heading(group, index) {
  const [first] = group;
  const span = times({ start: first.start, end: group[group.length - 1].end });
  if (!first.kind) return `Chapter ${index + 1}: ${span}, ${counted(group.length, "shot")}`;
  const hour = first.recorded?.slice(0, 13).replace("T", " ");
  return `${hour ? `From ${hour}:00: ` : ""}${counted(group.length, "track")}`;
}

/** @param {Row} row */
function rowFor({ video, moment, text }) {
  if (video) {
    const { id, title, duration, has_speech } = video;
    return card({
      opens: { video: id, start: 0, end: duration, item: id, browse: id },
      title,
      lines: [tag(clock(duration, 0), "time")],
      tags: [has_speech && tag("has speech"), partialTag(video)],
    });
  }
  const row = moment ? momentCard(moment) : divider(text ?? "");
  row.classList.add("nested");
  return row;
}

/** @param {Moment} moment */
function momentCard(moment) {
  const { kind, recorded, start, end } = moment;
  const opens = opening(moment);
  return card({
    opens,
    still: { video: moment.video.id, time: moment.peak },
    title: kind ?? `Shot of ${(end - start).toFixed(1)} s`,
    lines: [tag(times(opens), "time"), crossing(moment)],
    tags: [kind && tag(recorded?.slice(11, 19) ?? moment.video.title)],
  });
}
