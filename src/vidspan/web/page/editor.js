// Plays and trims the moment that the address names.

import { address, go, watch } from "./address.js";
import { get, latestOnly } from "./api.js";
import { byId, clamp, clock, reporting } from "./dom.js";
import { openMoment } from "./lists.js";
import { Player, say } from "./player.js";
import { offerScope, question } from "./question.js";
import { showOutline } from "./region.js";
import { moments, opening, partsOf } from "./results.js";
import { announce, checkFiles, onChange } from "./server.js";
import { Timeline } from "./timeline.js";

const IDLE = "Search, or choose a video.";

class Editor {
  moment = null; // its `video`, `start` and `end`, once it is ready
  #player = new Player(() => this.#showTime(), () => this.#playNextFile());
  #timeline = new Timeline({
    seek: reporting((time) => this.#player.show(this.#player.frames.at(time))),
    move: reporting((side, time) => this.#dragTo(side, time)),
    nudge: (side, direction, isLarge) => this.inTurn(() => this.#nudge(side, direction, isLarge)),
    open: openMoment,
  });
  #asked = null; // the video, start and end that were last opened or set
  #curveKey = "";
  #fetchCurve = latestOnly();
  #queue = Promise.resolve();
  #drags = 0;

  constructor() {
    watch(["video", "start", "end"], () => this.#follow());
    watch(["sentence", "model", "query", "picture", "frame_of"], () => this.#drawCurve());
    watch(["item"], () => this.#showOthers());
    onChange("results", () => this.#showOthers());
    onChange("library", () => this.#checkVideo());
    addEventListener("resize", () => this.#showTime());
  }

  /** Runs an action after those before it, as each may have to wait for frame times. */
  inTurn(action) {
    return (this.#queue = this.#queue.then(reporting(() => this.moment && action())));
  }

  /** The open moment, with its sentence and what the search said of it. */
  get chosen() {
    const { score, said, written } = this.#result ?? {};
    const parts = this.#partNumber < 0 ? [] : this.#result.parts;
    return this.moment && { ...this.moment, query: address.sentence, score, said, written, parts };
  }

  /** The open result's span in each file that it crosses. */
  get #parts() {
    return this.#result ? partsOf(this.#result) : [];
  }

  /** Which of those is open, or -1 if it has been trimmed. */
  get #partNumber() {
    const { video, start, end } = this.moment ?? {};
    return this.#parts.findIndex((part) => part.video.id === video?.id && Math.abs(part.start - start) + Math.abs(part.end - end) < 0.01);
  }

  #openPart({ video, start, end }) {
    go({ video: video.id, start, end, label: "" }, { replace: true });
  }

  #playNextFile() {
    const next = this.#partNumber >= 0 && this.#parts[this.#partNumber + 1];
    if (next) this.#openPart(next);
  }

  get #result() {
    return moments.find((moment) => moment.key === address.item);
  }

  showLabels(labels) {
    this.#timeline.showLabels(labels);
  }

  current() {
    return this.#player.current();
  }

  replay() {
    return this.#partNumber > 0 ? this.#openPart(this.#parts[0]) : this.#playOpenSpan();
  }

  #playOpenSpan() {
    return this.#player.play(this.#player.frames.from(this.moment.start), this.moment.end);
  }

  /** Plays or pauses. Playback that starts inside the moment stops at its end. */
  async toggle() {
    const [player, { start, end, video }] = [this.#player, this.moment];
    if (player.isPlaying) return player.show(player.current());
    const [frame, last] = await Promise.all([player.current(), player.frames.until(end)]);
    const isAtTheEnd = frame.end >= video.duration - 1e-3;
    return player.play(isAtTheEnd ? player.frames.from(0) : frame, frame.end > start && frame.start < last.start ? end : null);
  }

  toggleMute() {
    byId("mute").textContent = this.#player.toggleMute() ? "Unmute" : "Mute";
  }

  toggleZoom() {
    this.#timeline.toggleZoom();
    this.#showTime();
  }

  async step(direction, isLarge) {
    await this.#player.show(this.#player.frames.beside(await this.current(), direction, isLarge));
  }

  /** Sets the in or out point. As in video editors, the current frame is included. */
  async mark(side) {
    const frame = await this.current();
    let { start, end } = { ...this.moment, [side]: frame[side] };
    // A mark beyond the other end moves the whole moment there.
    const length = this.moment.end - this.moment.start;
    if (start >= end - 1e-3 && side === "start") ({ end } = await this.#player.frames.until(Math.max(start + length, frame.end)));
    if (start >= end - 1e-3) ({ start } = await this.#player.frames.from(Math.min(end - length, frame.start)));
    this.#set(start, end);
  }

  #edge(side) {
    return side === "start" ? this.#player.frames.from(this.moment.start) : this.#player.frames.until(this.moment.end);
  }

  async #nudge(side, direction, isLarge) {
    await this.#moveEdge(side, await this.#player.frames.beside(await this.#edge(side), direction, isLarge));
  }

  async #dragTo(side, time) {
    const [turn, { frames }] = [++this.#drags, this.#player];
    const under = await frames.at(time);
    const nearest = time - under.start < under.end - time ? under.start : under.end;
    const frame = await (side === "start" ? frames.from(nearest) : frames.until(nearest));
    if (turn === this.#drags && frames === this.#player.frames) await this.#moveEdge(side, frame);
  }

  /** Makes a frame the first or the last, unless it lies beyond the other. */
  async #moveEdge(side, frame) {
    const other = await this.#edge(side === "start" ? "end" : "start");
    if (side === "start" ? frame.start > other.start : frame.start < other.start) frame = other;
    const { start, end } = { ...this.moment, [side]: frame[side] };
    this.#set(start, end);
    await this.#player.show(frame);
  }

  #set(start, end) {
    this.#asked = [address.video, start, end].join();
    Object.assign(this.moment, { start, end });
    this.#timeline.showMoment();
    this.#showEnds();
    go({ start, end }, { replace: true });
  }

  #follow() {
    const asked = [address.video, address.start, address.end].join();
    if (asked === this.#asked) return;
    [this.#asked, this.moment] = [asked, null];
    if (!address.video) return this.#close(IDLE);
    const opened = this.#open(asked);
    this.#queue = this.#queue.then(() => opened);
  }

  async #open(asked) {
    try {
      const video = await get(`videos/${encodeURIComponent(address.video)}`);
      if (asked !== this.#asked) return;
      const end = clamp(Number(address.end) || video.duration, 1e-3, video.duration);
      const start = Number(address.start) < end ? Math.max(Number(address.start), 0) : 0;
      this.moment = { video, start, end };
      byId("editor").hidden = false;
      say("");
      Object.assign(byId("name"), { textContent: video.title, title: video.folder });
      this.#player.open(video);
      this.#timeline.show(this.moment);
      offerScope(video);
      this.#showOthers();
      this.#showEnds();
      this.#drawCurve();
      await this.#playOpenSpan();
    } catch (error) {
      if (asked !== this.#asked) return;
      this.#close(error.message);
      if (error.status === 404) checkFiles();
    }
  }

  #close(note) {
    [this.moment, this.#curveKey] = [null, ""];
    byId("editor").hidden = true;
    byId("viewer").classList.toggle("idle", note === IDLE);
    this.#player.close();
    showOutline(null);
    say(note);
    announce("moment");
  }

  /** Closes a video that has gone, renames one that has moved, and opens one that has come. */
  async #checkVideo() {
    const { moment } = this;
    if (!moment) return address.video && byId("editor").hidden && this.#open(this.#asked);
    try {
      moment.video = await get(`videos/${moment.video.id}`);
      if (moment === this.moment) byId("name").textContent = moment.video.title;
    } catch (error) {
      if (error.status === 404 && moment === this.moment) this.#close(error.message);
    }
  }

  async #drawCurve() {
    if (!this.moment) return;
    const isOfTheSearch = (address.sentence ?? "") === (address.query ?? "");
    const asked = isOfTheSearch ? question() : { query: address.sentence, model: address.model };
    const key = JSON.stringify([address.video, asked]);
    if (key === this.#curveKey) return;
    this.#curveKey = key;
    this.#timeline.showCurve(null);
    if (!(asked.query || asked.picture || asked.frame_of)) return;
    // The moment can be watched and used without it.
    const curve = await this.#fetchCurve(`videos/${address.video}/saliency`, asked).catch(() => null);
    if (key === this.#curveKey) this.#timeline.showCurve(curve);
  }

  #showOthers() {
    const ranked = moments.map((moment, index) => ({ ...opening(moment), rank: index + 1 }));
    if (this.moment) this.#timeline.showOthers(ranked.filter((other) => other.video === address.video && other.item !== address.item));
  }

  #showEnds() {
    const { start, end } = this.moment;
    byId("viewer").classList.remove("idle");
    byId("in").textContent = clock(start);
    byId("out").textContent = clock(end);
    byId("length").textContent = `${(end - start).toFixed(1)} s`;
    announce("moment");
  }

  #showTime() {
    const { time, isPlaying } = this.#player;
    byId("time").textContent = clock(time);
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    this.#timeline.showTime(time);
    showOutline(this.#parts.find((part) => part.video.id === this.moment?.video.id)?.outline, time);
  }
}

export const editor = new Editor();
