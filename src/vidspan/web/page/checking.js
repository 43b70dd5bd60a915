// How the list of results changes while the user is going through it.

/** @import { Answer, Moment } from "./types.js" */
import { isSameMoment } from "./spans.js";

/** @param {Moment} moment */
export const keyOf = ({ video, start, end, region }) =>
  [video.id, start, end, ...(region ? [region] : [])].join("-");

/**
 * The rows down to the open one, which must not move.
 * @param {Moment[]} rows
 * @param {string | undefined} openKey
 */
export const downTo = (rows, openKey) =>
  rows.slice(0, rows.findIndex((row) => keyOf(row) === openKey) + 1);

/**
 * Returns the rows after one step of a search's stream. Until the last step, rows are only marked.
 * Then those below the open one are sorted and thinned.
 * @param {Moment[]} rows
 * @param {Answer} step
 * @param {string | undefined} openKey
 */
export function afterStep(rows, { moments, unchecked }, openKey) {
  const latest = new Map(moments.map((moment) => [keyOf(moment), moment]));
  const fixed = unchecked ? rows : downTo(rows, openKey);
  const marked = fixed.map((row) => latest.get(keyOf(row)) ?? { ...row, isRefused: true });
  const placed = new Set(fixed.map(keyOf));
  return [...marked, ...moments.filter((moment) => !placed.has(keyOf(moment)))];
}

/**
 * Puts a new answer's moments below the rows that are kept, but for those that they repeat.
 * @param {Moment[]} kept
 * @param {Moment[]} moments
 */
export function below(kept, moments) {
  /** @type {(one: Moment, other: Moment) => boolean} */
  const repeats = (one, other) => {
    const areTwoThings = one.region && other.region && String(one.region) !== String(other.region);
    // An accepted span has the ends that the user gave it, and so another box.
    return (
      one.video.id === other.video.id && isSameMoment(one, other) && (one.accepted || !areTwoThings)
    );
  };
  return [...kept, ...moments.filter((moment) => !kept.some((row) => repeats(moment, row)))];
}
