// Plays and trims the moment that the address names.

/** @import { Part, Side } from "./types.js" */
import { address, go, watch } from "./address.js";
import { get, isNotFound, latestOnly } from "./api.js";
import { byId, inputById, messageOf } from "./dom.js";
import { Draft } from "./draft.js";
import { Frames } from "./frames.js";
import { isNarrow, openMoment } from "./lists.js";
import { Player, say } from "./player.js";
import { offerScope, question } from "./question.js";
import { showOutline } from "./region.js";
import { findMoment, otherResults } from "./results.js";
import { announce, checkFiles, onChange } from "./server.js";
import { clock } from "./text.js";
import { Timeline } from "./timeline.js";

const IDLE = "Search, or choose a video.";

export class Editor {
  /** @type {Draft | null} */
  draft = null;
  player = new Player(
    () => this.#showTime(),
    () => this.#playNextFile(),
  );
  timeline = new Timeline({
    seek: (time) => this.draft && this.player.show(this.draft.frames.at(time)),
    move: (side, time) => this.#dragTo(side, time),
    nudge: (side, direction, isLarge) => this.#nudge(side, direction, isLarge),
    open: openMoment,
  });
  #asked = ""; // the moment that was last opened or set
  #curveKey = "";
  #fetchCurve = latestOnly();
  #onEdit;

  /** @param {(draft: Draft) => unknown} onEdit Called when a draft's span or sentence changes. */
  constructor(onEdit) {
    this.#onEdit = onEdit;
    watch(["video", "start", "end", "item", "label", "sentence"], () => this.#follow());
    watch(["model", "query", "picture", "frame_of", "match"], () => this.#drawCurve());
    onChange("results", () => this.#showResult());
    onChange("library", () => this.#checkVideo());
    addEventListener("resize", () => this.#showTime());
    const box = inputById("sentence");
    box.addEventListener("change", () => this.#rename(box.value.trim()));
  }

  /**
   * Writes a draft's state to the address, if it is still the open one.
   * @param {Draft} draft
   */
  publish(draft) {
    if (draft !== this.draft) return;
    const { start, end } = draft.shown ?? address;
    const changes = { start, end, sentence: draft.sentence, label: draft.label };
    this.#asked = keyOf({ ...address, ...changes });
    go(changes, { replace: true });
    this.#showEnds();
  }

  replay() {
    const { draft } = this;
    if (!draft) return;
    if (draft.partNumber() > 0) return this.#openPart(draft.parts[0]);
    const first = draft.span.then(({ start }) => draft.frames.from(start));
    const stopAt = draft.span.then(({ end }) => end);
    this.player.play(first, stopAt);
  }

  /**
   * Plays or pauses. Playback that starts inside the moment stops at its end.
   * @param {Draft} draft
   */
  toggle({ frames, span }) {
    const current = this.player.current();
    if (this.player.isPlaying) return this.player.show(current);
    const first = Promise.all([current, frames.video]).then(([frame, { duration }]) =>
      frame.end >= duration - 1e-3 ? frames.from(0) : frame,
    );
    const stopAt = Promise.all([current, span]).then(async ([frame, { start, end }]) =>
      frame.end > start && frame.start < (await frames.until(end)).start ? end : null,
    );
    this.player.play(first, stopAt);
  }

  toggleZoom() {
    this.timeline.toggleZoom();
    this.#showTime();
  }

  /**
   * @param {Draft} draft
   * @param {number} direction
   * @param {boolean} isLarge
   */
  step({ frames }, direction, isLarge) {
    const current = this.player.current();
    this.player.show(current.then((frame) => frames.beside(frame, direction, isLarge)));
  }

  /** @type {(side: Side, direction: number, isLarge: boolean) => void} */
  #nudge = (side, direction, isLarge) => {
    const { draft } = this;
    if (!draft) return;
    this.player.show(draft.moveEdge(side, (edge) => draft.frames.beside(edge, direction, isLarge)));
  };

  /** @type {(side: Side, time: number) => void} */
  #dragTo = (side, time) => {
    if (!this.draft) return;
    const { frames } = this.draft;
    const frame = this.draft.moveEdge(side, async () => {
      const under = await frames.at(time);
      const nearest = time - under.start < under.end - time ? under.start : under.end;
      return side === "start" ? frames.from(nearest) : frames.until(nearest);
    });
    this.player.show(frame);
  };

  /** @param {string} sentence */
  #rename(sentence) {
    if (!this.draft) return;
    this.draft.sentence = sentence;
    this.#edited(this.draft);
    this.#drawCurve();
  }

  /** @param {Draft} draft */
  #edited(draft) {
    this.publish(draft);
    this.#onEdit(draft);
  }

  /** @param {Part} part */
  #openPart({ video, start, end }) {
    go({ video: video.id, start, end, label: "" }, { replace: true });
  }

  #playNextFile() {
    const number = this.draft?.partNumber() ?? -1;
    const next = number >= 0 && this.draft?.parts[number + 1];
    if (next) this.#openPart(next);
  }

  #follow() {
    if (keyOf(address) === this.#asked) return;
    this.#asked = keyOf(address);
    if (address.video) this.#open(address.video);
    else this.#close(IDLE);
  }

  /** @param {string} id */
  async #open(id) {
    const frames = this.draft?.frames.id === id ? this.draft.frames : new Frames(id);
    const draft = new Draft(frames, address, (changed) => this.#edited(changed));
    this.draft = draft;
    draft.result = findMoment(draft.item);
    inputById("sentence").value = draft.sentence;
    this.player.open(frames);
    this.replay();
    try {
      await draft.span;
    } catch (error) {
      if (draft !== this.draft) return;
      this.#close(messageOf(error));
      if (isNotFound(error)) checkFiles();
    }
    if (draft !== this.draft || !draft.shown) return;
    const { video } = draft.shown;
    byId("editor").hidden = false;
    byId("viewer").classList.remove("idle");
    say("");
    Object.assign(byId("name"), { textContent: video.title, title: video.folder });
    this.timeline.show(draft.shown);
    offerScope(video);
    this.#showResult();
    this.#showEnds();
    if (isNarrow()) byId("screen").scrollIntoView({ block: "nearest" });
  }

  /** @param {string} note */
  #close(note) {
    this.draft = null;
    this.#curveKey = "";
    byId("editor").hidden = true;
    byId("viewer").classList.toggle("idle", note === IDLE);
    this.player.open(null);
    showOutline(undefined, 0);
    say(note);
    announce("moment");
  }

  /** Closes a video that has gone, renames one that has moved, and opens one that has come. */
  async #checkVideo() {
    const { draft } = this;
    if (!draft) return address.video && this.#open(address.video);
    try {
      const { title } = await get(`videos/${draft.frames.id}`);
      if (draft === this.draft) byId("name").textContent = title;
    } catch (error) {
      if (isNotFound(error) && draft === this.draft) this.#close(messageOf(error));
    }
  }

  async #drawCurve() {
    const { draft } = this;
    if (!draft?.shown) return;
    const isOfTheSearch = draft.sentence === (address.query ?? "");
    const asked = isOfTheSearch ? question() : { query: draft.sentence, model: address.model };
    // The curve is of what is seen, so it says nothing of a line of speech or a sound.
    const ways = draft.result?.matched ?? [address.match ?? "seen"];
    const isSeen = !isOfTheSearch || ways.includes("seen");
    const isAsked = isOfTheSearch && (address.picture || address.frame_of);
    const key = JSON.stringify([draft.frames.id, asked, isSeen]);
    if (key === this.#curveKey) return;
    this.#curveKey = key;
    this.timeline.showCurve(null);
    if (!(isSeen && (isAsked || draft.sentence))) return;
    // The moment can be watched and used without it.
    const path = `videos/${draft.frames.id}/saliency`;
    const curve = await this.#fetchCurve(path, asked).catch(() => null);
    if (key === this.#curveKey) this.timeline.showCurve(curve);
  }

  #showResult() {
    const { draft } = this;
    if (!draft) return;
    draft.result = findMoment(draft.item) ?? draft.result;
    if (draft.shown) this.timeline.showOthers(otherResults(draft.frames.id, draft.item));
    this.#drawCurve();
  }

  #showEnds() {
    if (!this.draft?.shown) return;
    const { start, end } = this.draft.shown;
    this.timeline.showMoment();
    byId("in").textContent = clock(start);
    byId("out").textContent = clock(end);
    byId("length").textContent = `${(end - start).toFixed(1)} s`;
    announce("moment");
  }

  #showTime() {
    const { time, isPlaying } = this.player;
    const part = this.draft?.parts.find(({ video }) => video.id === this.draft?.frames.id);
    byId("time").textContent = clock(time);
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    this.timeline.showTime(time);
    showOutline(part?.outline, time);
  }
}

/** @param {Record<string, string | number | undefined>} moment */
const keyOf = ({ video, start, end, item, label, sentence }) =>
  JSON.stringify([video, start, end, item, label, sentence].map((value) => String(value ?? "")));
