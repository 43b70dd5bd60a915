// Arithmetic on spans of time.

/** @import { Moment, Part, Span } from "./types.js" */

const SAME_MOMENT = 0.3; // an IoU, as on the server

/**
 * Intersection over union. It is negative for spans that lie apart.
 * @param {Span} one
 * @param {Span} other
 */
export function iou(one, other) {
  const shared = Math.min(one.end, other.end) - Math.max(one.start, other.start);
  return shared / (Math.max(one.end, other.end) - Math.min(one.start, other.start));
}

/** @type {(one: Span, other: Span) => boolean} */
export const isSameMoment = (one, other) => iou(one, other) >= SAME_MOMENT;

/** @type {(one: Span, other: Span, seconds?: number) => boolean} */
export const hasSameEnds = (one, other, seconds = 1e-4) =>
  Math.abs(one.start - other.start) + Math.abs(one.end - other.end) < seconds;

/**
 * A moment's span in each file that it crosses.
 * @param {Moment} moment
 * @returns {Part[]}
 */
export const partsOf = (moment) => (moment.parts.length ? moment.parts : [moment]);
