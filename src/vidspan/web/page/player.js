// Plays a video, or a preview of a part of it, in the video's own time.

import { request, url } from "./api.js";
import { byId, clamp } from "./dom.js";

const PREVIEW_GRID = 20; // seconds; previews start and end on it, so that they are used again
const PREVIEW_MARGIN = 5;
const MAX_PREVIEW = 120;

export class Player {
  #element = byId("video");
  #video = null;
  #part = null; // the start and end of the loaded part
  #needsPreviews = false;
  #stopAt = null;
  #wanted = 0; // the target time, while its part is loading
  #turn = 0; // counts seeks, so that a stale one is dropped
  #onTime;

  constructor(onTime) {
    this.#onTime = onTime;
    const element = this.#element;
    for (const name of ["play", "pause", "seeked", "timeupdate"]) {
      element.addEventListener(name, () => this.#watch());
    }
    element.addEventListener("ended", () => this.#playNextPart());
    element.addEventListener("error", () => this.#fallBack());
    element.addEventListener("click", () => this.toggle());
    const eachFrame = () => {
      if (!element.paused) this.#watch();
      requestAnimationFrame(eachFrame);
    };
    eachFrame();
  }

  get time() {
    return this.#part ? this.#part.start + this.#element.currentTime : this.#wanted;
  }

  get isPlaying() {
    return !this.#element.paused;
  }

  get frameLength() {
    return 1 / this.#video.frame_rate;
  }

  open(video) {
    if (video.id === this.#video?.id) return;
    this.#element.pause();
    [this.#video, this.#part, this.#needsPreviews] = [video, null, !video.playable];
  }

  /** Plays from `start` until `end`, if one is given. */
  async play(start, end = null) {
    // Browsers refuse to play before the user has done something. The frame is shown anyway.
    if (await this.seek(start, end)) await this.#element.play().catch(() => {});
  }

  toggle(stopAt = null) {
    if (!this.#video) return;
    if (this.isPlaying) this.#element.pause();
    else this.play(this.time < this.#video.duration - this.frameLength ? this.time : 0, stopAt);
  }

  pause() {
    this.#element.pause();
  }

  toggleMute() {
    return (this.#element.muted = !this.#element.muted);
  }

  /** Seeks, and returns false if that failed or a later seek replaced it. */
  async seek(time, stopAt = null) {
    const turn = ++this.#turn;
    this.#wanted = time = clamp(time, 0, this.#video.duration - 0.002);
    this.#stopAt = stopAt;
    if (!this.#part || time < this.#part.start || time >= this.#part.end) {
      await this.#load(time, stopAt ?? time, turn);
    }
    if (turn !== this.#turn || !this.#part) return false;
    // A hair later, as browsers round a frame's own time down into the frame before.
    this.#element.currentTime = time - this.#part.start + 0.001;
    this.#onTime();
    return true;
  }

  async #load(from, to, turn) {
    const { id, duration } = this.#video;
    let part = { start: 0, end: duration };
    let address = url(`videos/${id}/file`);
    this.#element.pause();
    this.#part = null;
    this.#onTime();
    if (this.#needsPreviews) {
      const start = Math.floor(Math.max(from - PREVIEW_MARGIN, 0) / PREVIEW_GRID) * PREVIEW_GRID;
      const end = Math.ceil((to + PREVIEW_MARGIN) / PREVIEW_GRID) * PREVIEW_GRID;
      part = { start, end: Math.min(end, start + MAX_PREVIEW) };
      address = url(`videos/${id}/preview`, part);
      say("This browser cannot play the file, so a preview is being made…");
      try {
        await new Promise((resolve) => setTimeout(resolve, 150)); // a drag passes many parts
        if (turn === this.#turn) await request(address, { headers: { Range: "bytes=0-0" } });
      } catch (error) {
        return turn === this.#turn && say(error.message);
      }
    }
    if (turn !== this.#turn) return;
    say("");
    this.#element.src = address;
    this.#part = part;
  }

  #watch() {
    if (!this.#part) return;
    if (this.isPlaying && this.#stopAt !== null && this.time >= this.#stopAt - 0.02) {
      this.#element.pause();
      this.seek(this.#stopAt - Math.min(this.frameLength / 2, 0.02)); // its last frame
    }
    this.#onTime();
  }

  #playNextPart() {
    const end = this.#part?.end;
    if (end < Math.min(this.#stopAt ?? Infinity, this.#video.duration)) this.play(end, this.#stopAt);
  }

  #fallBack() {
    if (this.#needsPreviews) return say("This browser cannot play the video, or its preview.");
    [this.#needsPreviews, this.#part] = [true, null];
    this.play(this.#wanted, this.#stopAt);
  }
}

export function say(text) {
  byId("screen-note").textContent = text;
}
