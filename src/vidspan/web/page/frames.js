// A video's real frame times, fetched as they are needed. Steps and marks all go by these.

/** @import { Span, VideoDetails } from "./types.js" */
import { get } from "./api.js";
import { clamp } from "./dom.js";

const BLOCK_SECONDS = 10;
const TOLERANCE = 0.0015; // seconds, as in an export: times may have been rounded to milliseconds

/** A frame is the span for which it is on screen. */
export class Frames {
  /** @type {Map<number, Promise<{ times: number[] }>>} */
  #blocks = new Map();

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    /** @type {Promise<VideoDetails>} */
    this.video = get(`videos/${encodeURIComponent(id)}`);
  }

  /**
   * The frame on screen at a time.
   * @param {number} time
   * @returns {Promise<Span>}
   */
  async at(time) {
    const { duration, frame_rate } = await this.video;
    time = clamp(time, 0, duration - 1e-4);
    const times = await this.#block(Math.floor(time / BLOCK_SECONDS) * BLOCK_SECONDS);
    const latest = times.findLastIndex((start) => start <= time);
    const index = clamp(latest, 0, Math.max(times.length - 2, 0));
    return { start: times[index], end: times[index + 1] ?? times[index] + 1 / frame_rate };
  }

  /**
   * The first frame of a moment that starts at this time.
   * @param {number} start
   */
  from(start) {
    return this.at(start + TOLERANCE);
  }

  /**
   * The last frame of a moment that ends at this time.
   * @param {number} end
   */
  until(end) {
    return this.at(end - TOLERANCE - 1e-6);
  }

  /**
   * The next or the previous frame, or if `isLarge` that a second away.
   * @param {Span} frame
   * @param {number} direction
   * @param {boolean} isLarge
   */
  beside(frame, direction, isLarge) {
    if (direction > 0) return this.from(Math.max(frame.end, isLarge ? frame.start + 1 : 0));
    return isLarge ? this.from(frame.start - 1) : this.until(frame.start);
  }

  /** @param {number} start */
  async #block(start) {
    let asked = this.#blocks.get(start);
    if (!asked) {
      asked = get(`videos/${this.id}/times`, { start, end: start + BLOCK_SECONDS });
      asked.catch(() => this.#blocks.delete(start));
      this.#blocks.set(start, asked);
    }
    return (await asked).times;
  }
}
