// The card of a search's result.

/** @import { Label, Moment, Opening, Video } from "./types.js" */
import { address } from "./address.js";
import { card, tag, verdictTag } from "./cards.js";
import { element } from "./dom.js";
import { partsOf } from "./spans.js";
import { times } from "./text.js";

/** @type {Record<string, string>} */
const MATCHED = {
  words: "words said",
  meaning: "meaning said",
  "written meaning": "meaning written",
};

/**
 * A moment that crosses files opens in the first of them, and plays on through the rest. One that
 * has a label opens as that, so that a second verdict changes the first.
 * @param {Moment} moment
 * @param {Label} [label]
 * @returns {Opening}
 */
export function opening(moment, label) {
  const [first] = partsOf(moment);
  const own = label?.verdict === "absent" || moment.parts.length ? undefined : label;
  const { start, end } = own ?? first;
  return {
    video: first.video.id,
    start,
    end,
    sentence: moment.query,
    item: moment.key,
    label: own?.id,
  };
}

/** @param {Video} video */
export const partialTag = ({ is_partial }) =>
  is_partial && tag("partial", "warning", "This video is still being indexed");

/** @param {Moment} moment */
export function crossing({ parts }) {
  if (!parts.length) return null;
  const seconds = parts.reduce((sum, { start, end }) => sum + end - start, 0);
  const names = parts.map(({ video }) => video.title).join("\n");
  return tag(`${seconds.toFixed(1)} s in ${parts.length} files`, "muted", names);
}

/**
 * @param {Moment} moment
 * @param {Label} [label]
 */
export function resultCard(moment, label) {
  const { matched, recorded, camera, copies, said, written } = moment;
  const opens = opening(moment, label);
  const copyCount = `+${copies.length} ${copies.length > 1 ? "copies" : "copy"}`;
  return card({
    opens,
    still: { video: moment.video.id, time: moment.peak },
    title: partsOf(moment)[0].video.title,
    lines: [
      tag(times(opens), "time"),
      crossing(moment),
      ...[said, written].map((quote) => quote && element("q", {}, quote)),
    ],
    tags: [
      ...scoreTags(moment),
      address.match && tag(matched.map((way) => MATCHED[way] ?? way).join(", ")),
      tag(recorded?.slice(0, 16).replace("T", " "), "muted", camera ?? ""),
      copies.length > 0 && tag(copyCount, "muted", copies.join("\n")),
      verdictTag(label?.verdict),
      partialTag(moment.video),
    ],
  });
}

/** @param {Moment} moment */
function scoreTags({ score, verified, accepted, isRefused }) {
  if (isRefused) return [tag("not confirmed", "warning", "A second look did not find this here")];
  if (accepted) return [];
  const bar = element("span", { className: "bar" });
  bar.style.setProperty("--score", `${100 * score}%`);
  return [
    bar,
    tag(score.toFixed(2), "", "Score"),
    verified && tag("verified", "muted", "A second look is part of the score"),
  ];
}
