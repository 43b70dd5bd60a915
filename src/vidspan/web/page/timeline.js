// The curve, the film strip, other results, labels, and the handles that adjust the moment.

import { framesUrl } from "./api.js";
import { byId, clamp, clock, element } from "./dom.js";
import { span, VERDICTS } from "./lists.js";

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600]; // seconds
const TICK_PIXELS = 80;
const SMALL_SHARE = 0.04; // of its video; such a moment is too narrow to adjust unless zoomed

export class Timeline {
  #root = byId("timeline");
  #handles = { start: byId("in-handle"), end: byId("out-handle") };
  #video = null;
  #moment = null;
  #others = [];
  #labels = [];
  #curve = null;
  #view = [0, 1];
  #actions;

  /** `actions` are seek(time), move(side, time), nudge(side, direction, isLarge) and open(moment). */
  constructor(actions) {
    this.#actions = actions;
    this.#drag(this.#root, (time) => actions.seek(time));
    for (const [side, handle] of Object.entries(this.#handles)) {
      this.#drag(handle, (time) => actions.move(side, time), () => this.#moment[side]);
      handle.addEventListener("keydown", (event) => {
        const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
        if (direction) event.preventDefault(), actions.nudge(side, direction, event.shiftKey);
      });
    }
    new ResizeObserver(() => this.#video && this.#draw()).observe(this.#root);
    byId("strip").addEventListener("load", (event) => (event.target.hidden = false));
  }

  /** `others` are the video's other results, as the address would have them, each with its rank. */
  showOthers(others) {
    this.#others = others;
    this.#drawMarkers();
  }

  showLabels(labels) {
    this.#labels = labels;
    this.#drawMarkers();
  }

  show(moment) {
    const { video } = moment;
    if (video.id !== this.#video?.id) [this.#curve, this.#others, this.#labels] = [null, [], []];
    [this.#video, this.#moment] = [video, moment];
    this.#zoom(moment.end - moment.start < SMALL_SHARE * video.duration);
  }

  showCurve(curve) {
    this.#curve = curve;
    this.#drawCurve();
  }

  toggleZoom() {
    this.#zoom(!this.#isZoomed);
  }

  showTime(time) {
    const [from, to] = this.#view;
    byId("playhead").hidden = time < from || time > to;
    byId("playhead").style.left = this.#percent(time);
  }

  showMoment() {
    const { start, end } = this.#moment;
    if (start < this.#view[0] || end > this.#view[1]) return this.#zoom(true);
    this.#place(byId("selection"), start, end);
    for (const [side, handle] of Object.entries(this.#handles)) {
      const time = this.#moment[side];
      handle.style.left = this.#percent(time);
      Object.assign(handle, { ariaValueMin: 0, ariaValueMax: this.#video.duration });
      Object.assign(handle, { ariaValueNow: time, ariaValueText: clock(time) });
    }
  }

  get #isZoomed() {
    return this.#view[1] - this.#view[0] < this.#video.duration;
  }

  #zoom(isClose) {
    const { start, end } = this.#moment;
    const room = isClose ? Math.max(1.5 * (end - start), 3) : Infinity;
    this.#view = [Math.max(start - room, 0), Math.min(end + room, this.#video.duration)];
    byId("zoom").textContent = this.#isZoomed ? "Whole video" : "Zoom in";
    this.#draw();
  }

  #draw() {
    const [from, to] = this.#view;
    const width = this.#root.clientWidth || 1;
    const step = TICKS.find((seconds) => (seconds * width) / (to - from) >= TICK_PIXELS) ?? TICKS.at(-1);
    const ticks = [];
    for (let time = Math.ceil(from / step) * step; time < to; time += step) {
      ticks.push(element("span", {}, clock(time, 0)));
      ticks.at(-1).style.left = this.#percent(time);
    }
    byId("ruler").replaceChildren(...ticks);
    this.#drawMarkers();

    const frameWidth = 56 * clamp(this.#video.width / this.#video.height, 0.4, 3);
    const strip = framesUrl(this.#video.id, from, to, clamp(Math.round(width / frameWidth), 1, 40), 112);
    if (byId("strip").getAttribute("src") !== strip) Object.assign(byId("strip"), { hidden: true, src: strip });
    this.#drawCurve();
    this.showMoment();
  }

  #drawMarkers() {
    const others = this.#others.map(({ rank, ...moment }) => this.#marker(moment, String(rank), `Result ${rank}`, ""));
    const labels = this.#labels.map(({ id, video, query, verdict, start, end }) => {
      const moment = { video: video.id, start, end, sentence: query, label: id };
      return this.#marker(moment, query, `${query}: ${VERDICTS[verdict][1]}`, verdict);
    });
    byId("others").replaceChildren(...others);
    // The shorter lie on top, where they can be reached.
    byId("marked").replaceChildren(...labels.sort((a, b) => parseFloat(b.style.width) - parseFloat(a.style.width)));
  }

  #marker(moment, text, meaning, className) {
    const ariaLabel = `${meaning}, ${span(moment)}`;
    const marker = element("button", { ariaLabel, title: ariaLabel, className }, text);
    marker.addEventListener("click", () => this.#actions.open(moment));
    return this.#place(marker, moment.start, moment.end);
  }

  #drawCurve() {
    const { edges, values } = this.#curve ?? { values: [] };
    const x = (time) => (1000 * this.#share(time)).toFixed(2);
    const steps = values.map((value, n) => `V${(99 - 96 * value).toFixed(1)}H${x(edges[n + 1])}`);
    const path = values.length ? `M${x(edges[0])} 101${steps.join("")}V101` : "";
    byId("curve").firstElementChild.setAttribute("d", path);
  }

  #share(time) {
    const [from, to] = this.#view;
    return (time - from) / (to - from);
  }

  #percent(time) {
    return `${100 * this.#share(time)}%`;
  }

  #place(box, start, end) {
    box.style.left = this.#percent(start);
    box.style.width = `${100 * (this.#share(end) - this.#share(start))}%`;
    return box;
  }

  /** Makes a target draggable. With `grip`, it keeps its offset from the pointer and does not jump. */
  #drag(target, onMove, grip) {
    const timeAt = (event) => {
      const { left, width } = this.#root.getBoundingClientRect();
      const [from, to] = this.#view;
      return from + ((event.clientX - left) / width) * (to - from);
    };
    target.addEventListener("pointerdown", (first) => {
      if (first.button || first.target.closest("button")) return;
      first.stopPropagation();
      const distance = grip ? grip() - timeAt(first) : 0;
      const follow = (event) => onMove(clamp(timeAt(event) + distance, ...this.#view));
      target.setPointerCapture(first.pointerId);
      target.onpointermove = follow;
      target.onlostpointercapture = () => (target.onpointermove = null);
      if (!grip) follow(first);
    });
  }
}
