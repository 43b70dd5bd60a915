// A video's real frame times, fetched as they are needed. Steps and marks all go by these.

import { get } from "./api.js";
import { clamp } from "./dom.js";

const BLOCK_SECONDS = 10;
const TOLERANCE = 0.0015; // seconds, as in an export: times may have been rounded to milliseconds

export class Frames {
  #video;
  #blocks = new Map();

  constructor(video) {
    this.#video = video;
  }

  /** The start and end of the frame on screen at a time. */
  async at(time) {
    time = clamp(time, 0, this.#video.duration - 1e-4);
    const times = await this.#block(Math.floor(time / BLOCK_SECONDS) * BLOCK_SECONDS);
    const index = clamp(times.findLastIndex((start) => start <= time), 0, Math.max(times.length - 2, 0));
    return { start: times[index], end: times[index + 1] ?? times[index] + 1 / this.#video.frame_rate };
  }

  /** The first frame of a moment that starts at this time. */
  from(start) {
    return this.at(start + TOLERANCE);
  }

  /** The last frame of a moment that ends at this time. */
  until(end) {
    return this.at(end - TOLERANCE - 1e-6);
  }

  /** The next or the previous frame, or if `isLarge` that a second away. */
  beside(frame, direction, isLarge) {
    if (direction > 0) return this.from(Math.max(frame.end, isLarge ? frame.start + 1 : 0));
    return isLarge ? this.from(frame.start - 1) : this.until(frame.start);
  }

  #block(start) {
    if (!this.#blocks.has(start)) {
      const asked = get(`videos/${this.#video.id}/times`, { start, end: start + BLOCK_SECONDS });
      asked.catch(() => this.#blocks.delete(start));
      this.#blocks.set(start, asked);
    }
    return this.#blocks.get(start).then(({ times }) => times);
  }
}
