// Plays a video, or a preview of a part of it, in the video's own time. It rests on whole frames.

/** @import { Frames } from "./frames.js" */
/** @import { Span } from "./types.js" */
import { request, url } from "./api.js";
import { byId, messageOf, sleep, videoElement } from "./dom.js";
import { coverWhilePaused } from "./still.js";
import { plain } from "./text.js";

const PREVIEW_GRID = 20; // seconds; previews start and end on it, so that they are used again
const PREVIEW_MARGIN = 5;
const MAX_PREVIEW = 120;
const SETTLE_MILLISECONDS = 250;
const FIRST_FRAME_MILLISECONDS = 500;
const NUDGE = 0.0005; // seconds, as a browser may skip a seek to where it already is
const MAX_INSET = 0.05; // seconds into a long frame

export class Player {
  #element = videoElement();
  /** @type {Frames | null} */
  #frames = null;
  /** @type {(Span & { zero: number }) | null} what is loaded, and the video's time at its 0:00 */
  #part = null;
  #loadedAt = 0;
  #cannotPlayFile = false;
  #isPreview = false;
  /** @type {number | null} */
  #stopAt = null;
  /** The frame that it rests on, or that it began to play from. */
  #frame = { start: 0, end: 0 };
  #wanted = Promise.resolve(this.#frame);
  #isPlaying = false; // or about to, once it has loaded
  #hasRun = false; // since it last came to rest
  #turn = 0; // counts seeks, so that a stale one is dropped
  #onTime;
  #onFinish;

  /**
   * @param {() => void} onTime
   * @param {() => void} onFinish Called when it has played to where it was to stop.
   */
  constructor(onTime, onFinish) {
    this.#onTime = onTime;
    this.#onFinish = onFinish;
    const element = this.#element;
    coverWhilePaused(element);
    for (const name of ["seeked", "timeupdate", "loadedmetadata"]) {
      element.addEventListener(name, () => this.#watch());
    }
    element.addEventListener("ended", () => this.#isPlaying && this.#playNextPart());
    element.addEventListener("error", () => this.#part && this.#fallBack());
    const eachFrame = () => {
      if (this.#isPlaying) this.#watch();
      requestAnimationFrame(eachFrame);
    };
    eachFrame();
  }

  get time() {
    if (this.#part && this.#isRunning) return this.#part.zero + this.#element.currentTime;
    return this.#frame.start;
  }

  get isPlaying() {
    return this.#isPlaying;
  }

  get #isRunning() {
    return this.#isPlaying && this.#part && (!this.#element.paused || this.#element.ended);
  }

  /** @param {Frames | null} frames Those of the video to play. */
  open(frames) {
    if (frames === this.#frames) return;
    this.#turn += 1;
    this.#frames = frames;
    this.#part = null;
    this.#frame = { start: 0, end: 0 };
    this.#isPlaying = this.#cannotPlayFile = false;
    this.#element.removeAttribute("src");
    this.#element.load();
  }

  /** The frame that is on screen now, or that was last asked for. */
  current() {
    return this.#frames && this.#isRunning ? this.#frames.at(this.time) : this.#wanted;
  }

  /**
   * Rests on a frame.
   * @param {Promise<Span>} frame
   */
  show(frame) {
    this.#go(frame, false, null);
  }

  /**
   * Plays from a frame until `end`, if one is given.
   * @param {Promise<Span>} frame
   * @param {Promise<number | null> | number | null} end
   */
  play(frame, end) {
    this.#go(frame, true, end);
  }

  /**
   * @param {Promise<Span>} frame
   * @param {boolean} isPlaying
   * @param {Promise<number | null> | number | null} stopAt
   */
  async #go(frame, isPlaying, stopAt) {
    const turn = ++this.#turn;
    this.#wanted = frame;
    this.#isPlaying = isPlaying;
    this.#hasRun ||= !this.#element.paused || this.#element.ended;
    this.#element.pause();
    try {
      const known = await Promise.all([frame, stopAt]);
      if (turn !== this.#turn) return;
      [this.#frame, this.#stopAt] = known;
      this.#onTime();
      await this.#seek(turn);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.#wanted = Promise.resolve(this.#frame);
      this.#isPlaying = false;
      say(messageOf(error));
    }
  }

  /**
   * @param {number} turn
   * @returns {Promise<void>}
   */
  async #seek(turn, nudge = 0) {
    const { start, end } = this.#frame;
    // To its middle, as at its very start a browser may show the frame before.
    const time = start + Math.min((end - start) / 2, MAX_INSET);
    const isLoaded = this.#part && this.#part.start <= time && time < this.#part.end;
    if (!isLoaded) await this.#load(time, turn);
    while (turn === this.#turn && this.#isBusy) await sleep(10);
    if (turn !== this.#turn || !this.#part) return;
    say("");
    this.#element.currentTime = time + nudge - this.#part.zero;
    if (this.#isPlaying) return this.#start(turn);
    if (!this.#hasRun) return;
    // On a busy machine, Chromium may keep the last frame played despite a seek right after it.
    await sleep(SETTLE_MILLISECONDS);
    if (turn !== this.#turn) return;
    this.#hasRun = false;
    return this.#seek(turn, NUDGE);
  }

  /** Whether a seek must wait. Chromium can hang for good on one that interrupts another. */
  get #isBusy() {
    const { seeking, readyState } = this.#element;
    if (seeking) return true;
    if (readyState >= HTMLMediaElement.HAVE_CURRENT_DATA) return false;
    // The first frame is not waited for long, as iOS loads none until it is told to play.
    return performance.now() - this.#loadedAt < FIRST_FRAME_MILLISECONDS;
  }

  /** @param {number} turn */
  async #start(turn) {
    try {
      await this.#element.play();
    } catch (error) {
      // Browsers refuse to play before the user has done something. The frame is shown anyway.
      const isRefused = error instanceof DOMException && error.name === "NotAllowedError";
      if (isRefused && turn === this.#turn) this.show(this.#wanted);
    }
  }

  /**
   * @param {number} time
   * @param {number} turn
   */
  async #load(time, turn) {
    if (!this.#frames) return;
    this.#part = null;
    const { id, duration, origin, playable } = await this.#frames.video;
    const isPreview = this.#cannotPlayFile || !playable;
    let part = { start: 0, end: duration, zero: -origin };
    let address = url(`videos/${id}/file`);
    if (isPreview) {
      const start = Math.floor(Math.max(time - PREVIEW_MARGIN, 0) / PREVIEW_GRID) * PREVIEW_GRID;
      const reach = (this.#stopAt ?? time) + PREVIEW_MARGIN;
      const end = Math.min(Math.ceil(reach / PREVIEW_GRID) * PREVIEW_GRID, start + MAX_PREVIEW);
      part = { start, end, zero: start };
      address = url(`videos/${id}/preview`, { start, end });
      say("This browser cannot play the file, so a preview is being made…");
      await sleep(150); // a drag passes many parts
      if (turn === this.#turn) await request(address, { headers: { Range: "bytes=0-0" } });
    }
    if (turn !== this.#turn) return;
    this.#element.src = address;
    this.#part = part;
    this.#isPreview = isPreview;
    this.#loadedAt = performance.now();
  }

  #watch() {
    const stopAt = this.#stopAt;
    if (this.#isRunning && stopAt !== null && this.time >= stopAt - 0.02) this.#finish(stopAt);
    else if (this.#frames) this.#onTime();
  }

  async #playNextPart() {
    const frames = this.#frames;
    if (!frames || !this.#part) return;
    const { end } = this.#part;
    const last = this.#stopAt ?? (await frames.video).duration;
    if (end >= last) return this.#finish(last);
    const next = frames.from(end).then((one) => ({ ...one, start: Math.max(one.start, end) }));
    this.play(next, this.#stopAt);
  }

  /** @param {number} time */
  #finish(time) {
    if (this.#frames) this.show(this.#frames.until(time));
    this.#onFinish();
  }

  #fallBack() {
    this.#part = null;
    this.#turn += 1;
    if (this.#isPreview) return say("This browser cannot play the video, or its preview.");
    this.#cannotPlayFile = true;
    this.#go(this.#wanted, this.#isPlaying, this.#stopAt);
  }
}

/** @param {string} text */
export function say(text) {
  byId("screen-note").textContent = plain(text);
}
