// Plays a video, or a preview of a part of it, in the video's own time. It rests on whole frames.

import { request, url } from "./api.js";
import { byId, plain } from "./dom.js";
import { Frames } from "./frames.js";
import { coverWhilePaused } from "./still.js";

const PREVIEW_GRID = 20; // seconds; previews start and end on it, so that they are used again
const PREVIEW_MARGIN = 5;
const MAX_PREVIEW = 120;
const SETTLE_MILLISECONDS = 250;
const NUDGE = 0.0005; // seconds, as a browser may skip a seek to where it already is
const MAX_INSET = 0.05; // seconds into a long frame

export class Player {
  frames = null;
  #element = byId("video");
  #video = null;
  #part = null; // the start and end of what is loaded, and the video's time at its 0:00
  #needsPreviews = false;
  #stopAt = null;
  #frame = null; // the one that it rests on, or that it began to play from
  #wanted = null; // a promise of the frame that was last asked for
  #isPlaying = false; // or about to, once it has loaded
  #hasRun = false; // since it last came to rest
  #turn = 0; // counts seeks, so that a stale one is dropped
  #onTime;
  #onFinish; // called when it has played to where it was to stop

  constructor(onTime, onFinish) {
    [this.#onTime, this.#onFinish] = [onTime, onFinish];
    const element = this.#element;
    coverWhilePaused(element);
    for (const name of ["seeked", "timeupdate", "loadedmetadata"]) element.addEventListener(name, () => this.#watch());
    element.addEventListener("ended", () => this.#isPlaying && this.#playNextPart());
    element.addEventListener("error", () => this.#part && this.#fallBack());
    const eachFrame = () => {
      if (this.#isPlaying) this.#watch();
      requestAnimationFrame(eachFrame);
    };
    eachFrame();
  }

  get time() {
    return this.#isRunning ? this.#part.zero + this.#element.currentTime : (this.#frame?.start ?? 0);
  }

  get isPlaying() {
    return this.#isPlaying;
  }

  get #isRunning() {
    return this.#isPlaying && this.#part && (!this.#element.paused || this.#element.ended);
  }

  open(video) {
    if (video.id === this.#video?.id) return;
    this.close();
    [this.#video, this.frames, this.#needsPreviews] = [video, new Frames(video), !video.playable];
  }

  close() {
    this.#turn += 1;
    [this.#video, this.#part, this.#frame, this.#isPlaying] = [null, null, null, false];
    this.#element.removeAttribute("src");
    this.#element.load();
  }

  /** The frame that is on screen, or that soon will be. */
  current() {
    return this.#isRunning ? this.frames.at(this.time) : this.#wanted;
  }

  /** Rests on a frame, which may be given as a promise. */
  show(frame) {
    return this.#go(frame, false, null);
  }

  /** Plays from a frame until `end`, if one is given. */
  play(frame, end = null) {
    return this.#go(frame, true, end);
  }

  toggleMute() {
    return (this.#element.muted = !this.#element.muted);
  }

  /** Resolves once the frame is known. Loading it may take far longer, and keys need not wait. */
  async #go(frame, isPlaying, stopAt) {
    const turn = ++this.#turn;
    [this.#wanted, this.#isPlaying, this.#stopAt] = [frame, isPlaying, stopAt];
    this.#hasRun ||= !this.#element.paused || this.#element.ended;
    this.#element.pause();
    frame = await frame;
    if (turn !== this.#turn) return;
    this.#frame = frame;
    this.#onTime();
    this.#seek(turn).catch((error) => turn === this.#turn && say(error.message));
  }

  async #seek(turn, nudge = 0) {
    // To its middle, as at its very start a browser may show the frame before.
    const time = this.#frame.start + Math.min((this.#frame.end - this.#frame.start) / 2, MAX_INSET);
    if (!this.#part || time < this.#part.start || time >= this.#part.end) await this.#load(time, turn);
    // One seek at a time, once it has loaded: Chromium can hang on several in quick succession.
    while (turn === this.#turn && (this.#element.seeking || this.#element.readyState < HTMLMediaElement.HAVE_CURRENT_DATA)) {
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    if (turn !== this.#turn) return;
    this.#element.currentTime = time + nudge - this.#part.zero;
    if (!this.#isPlaying) {
      if (!this.#hasRun) return;
      // On a busy machine, Chromium may keep the last frame played despite a seek right after it.
      await new Promise((resolve) => setTimeout(resolve, SETTLE_MILLISECONDS));
      if (turn !== this.#turn) return;
      this.#hasRun = false;
      return this.#seek(turn, NUDGE);
    }
    // Browsers refuse to play before the user has done something. The frame is shown anyway.
    await this.#element.play().catch((error) => error.name === "NotAllowedError" && turn === this.#turn && this.show(this.#frame));
  }

  async #load(time, turn) {
    const { id, duration, origin } = this.#video;
    let part = { start: 0, end: duration, zero: -origin };
    let address = url(`videos/${id}/file`);
    this.#part = null;
    if (this.#needsPreviews) {
      const start = Math.floor(Math.max(time - PREVIEW_MARGIN, 0) / PREVIEW_GRID) * PREVIEW_GRID;
      const end = Math.min(Math.ceil(((this.#stopAt ?? time) + PREVIEW_MARGIN) / PREVIEW_GRID) * PREVIEW_GRID, start + MAX_PREVIEW);
      part = { start, end, zero: start };
      address = url(`videos/${id}/preview`, { start, end });
      say("This browser cannot play the file, so a preview is being made…");
      await new Promise((resolve) => setTimeout(resolve, 150)); // a drag passes many parts
      if (turn === this.#turn) await request(address, { headers: { Range: "bytes=0-0" } });
    }
    if (turn !== this.#turn) return;
    say("");
    this.#element.src = address;
    this.#part = part;
  }

  #watch() {
    if (this.#isRunning && this.#stopAt !== null && this.time >= this.#stopAt - 0.02) this.#finish(this.#stopAt);
    else if (this.#video) this.#onTime();
  }

  #playNextPart() {
    const [{ end }, last] = [this.#part, this.#stopAt ?? this.#video.duration];
    if (end < last) this.play(this.frames.from(end).then((frame) => ({ ...frame, start: Math.max(frame.start, end) })), this.#stopAt);
    else this.#finish(last);
  }

  #finish(time) {
    this.show(this.frames.until(time));
    this.#onFinish();
  }

  #fallBack() {
    [this.#part, this.#turn] = [null, this.#turn + 1];
    if (this.#needsPreviews) return say("This browser cannot play the video, or its preview.");
    this.#needsPreviews = true;
    this.#go(this.#frame, this.#isPlaying, this.#stopAt);
  }
}

export function say(text) {
  byId("screen-note").textContent = plain(text);
}
