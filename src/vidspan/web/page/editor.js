// Plays and trims the open moment.

import { get } from "./api.js";
import { byId, clamp, clock } from "./dom.js";
import { Player, say } from "./player.js";
import { showRegion } from "./region.js";
import { Timeline } from "./timeline.js";

export class Editor {
  moment = null;
  opening = null; // the latest that was asked for, which may not be ready
  #player = new Player(() => this.#showTime());
  #timeline;
  #video = null;
  #curveKey = "";
  #onAdjust;

  constructor({ onChoose, onAdjust }) {
    this.#onAdjust = onAdjust;
    this.#timeline = new Timeline({
      seek: (time) => this.#player.seek(time),
      move: (side, time) => this.#dragTo(side, time),
      nudge: (side, event) => this.#nudge(side, event),
      choose: onChoose,
    });
    byId("video").addEventListener("loadedmetadata", () => this.#showTime());
    addEventListener("resize", () => showRegion(this.moment, this.time));
  }

  get time() {
    return this.#player.time;
  }

  /** Opens a moment. `question` is the query for the saliency curve, if any. */
  async open(moment, others, question) {
    this.#player.pause();
    let video;
    this.moment = null;
    this.opening = moment;
    try {
      video = await get(`videos/${moment.video.id}`);
    } catch (error) {
      byId("editor").hidden = this.opening === moment;
      say(error.message);
      throw error;
    }
    if (this.opening !== moment) return;
    [this.moment, this.#video] = [moment, video];
    byId("editor").hidden = false;
    Object.assign(byId("name"), { textContent: video.name, title: video.folder });
    this.#player.open(video);
    this.#timeline.show(video, moment, others);
    this.#showEnds();
    this.replay();
    this.#drawCurve(video, question);
  }

  replay() {
    this.#player.play(this.moment.start, this.moment.end);
  }

  /** Plays or pauses. Playback that starts inside the moment stops at its end. */
  toggle() {
    const { start, end } = this.moment;
    const isWithin = this.time >= start && this.time < end - this.#player.frameLength;
    this.#player.toggle(isWithin ? end : null);
  }

  toggleMute() {
    byId("mute").textContent = this.#player.toggleMute() ? "Unmute" : "Mute";
  }

  toggleZoom() {
    this.#timeline.toggleZoom();
    this.#showTime();
  }

  step(direction, isLarge) {
    this.#player.pause();
    this.#player.seek(this.#frameStart() + this.#stride(direction, isLarge));
  }

  /** Sets the in or out point. As in video editors, the current frame is included. */
  mark(side) {
    const { moment } = this;
    const length = moment.end - moment.start;
    const time = this.#frameStart() + (side === "end" ? this.#player.frameLength : 0);
    // A mark beyond the other end moves the whole moment there.
    if (side === "start" && time >= moment.end) moment.end = Math.min(time + length, this.#video.duration);
    if (side === "end" && time <= moment.start) moment.start = Math.max(time - length, 0);
    this.#set(side, time);
  }

  #frameStart() {
    const frame = this.#player.frameLength;
    return Math.floor(this.time / frame + 1e-3) * frame;
  }

  #stride(direction, isLarge) {
    return direction * (isLarge ? 1 : this.#player.frameLength);
  }

  #nudge(side, event) {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    this.#dragTo(side, this.moment[side] + this.#stride(direction, event.shiftKey));
  }

  #dragTo(side, time) {
    const frame = this.#player.frameLength;
    this.#set(side, Math.round(time / frame) * frame);
    this.#player.pause();
    this.#player.seek(this.moment[side] - (side === "end" ? frame : 0));
  }

  #set(side, time) {
    const { moment } = this;
    const frame = this.#player.frameLength;
    const [low, high] =
      side === "start" ? [0, Math.max(moment.end - frame, 0)] : [moment.start + frame, this.#video.duration];
    moment[side] = Number(clamp(time, low, high).toFixed(6));
    this.#timeline.showMoment();
    this.#showEnds();
    this.#onAdjust(moment);
  }

  async #drawCurve(video, question) {
    const key = JSON.stringify([video.id, question]);
    if (key === this.#curveKey) return;
    this.#curveKey = key;
    this.#timeline.showCurve(null);
    // The moment can be watched and used without it.
    const curve = question && (await get(`videos/${video.id}/saliency`, question).catch(() => null));
    if (key === this.#curveKey) this.#timeline.showCurve(curve);
  }

  #showEnds() {
    const { start, end } = this.moment;
    byId("in").textContent = clock(start);
    byId("out").textContent = clock(end);
    byId("length").textContent = `${(end - start).toFixed(1)} s`;
  }

  #showTime() {
    byId("time").textContent = clock(this.time);
    byId("play").textContent = this.#player.isPlaying ? "Pause" : "Play";
    this.#timeline.showTime(this.time);
    showRegion(this.moment, this.time);
  }
}
