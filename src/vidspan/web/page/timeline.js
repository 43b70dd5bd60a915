// The curve, the film strip, other results, labels, and the handles that adjust the moment.

/** @import { Label, Opening, Side, Span, VideoDetails } from "./types.js" */
import { framesUrl } from "./api.js";
import { labelOpening, VERDICTS } from "./cards.js";
import { byId, clamp, element, one } from "./dom.js";
import { clock, times } from "./text.js";

/**
 * @typedef {object} Actions
 * @property {(time: number) => void} seek
 * @property {(side: Side, time: number) => void} move
 * @property {(side: Side, direction: number, isLarge: boolean) => void} nudge
 * @property {(moment: Opening) => void} open
 * @typedef {{ edges: number[], values: number[] }} Curve
 */

const TICKS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600]; // seconds
const TICK_PIXELS = 80;
const MIN_MARKER_PIXELS = 8;
const SMALL_SHARE = 0.04; // of its video; such a moment is too narrow to adjust unless zoomed
/** @type {Record<string, number>} */
const DIRECTIONS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

export class Timeline {
  #root = byId("timeline");
  #strip = one("#strip", HTMLImageElement);
  /** @type {[Side, HTMLElement][]} */
  #handles = [
    ["start", byId("in-handle")],
    ["end", byId("out-handle")],
  ];
  /** @type {(Span & { video: VideoDetails }) | null} */
  #moment = null;
  /** @type {(Opening & { rank: number })[]} */
  #others = [];
  /** @type {Label[]} */
  #labels = [];
  /** @type {Curve | null} */
  #curve = null;
  #view = { start: 0, end: 1 };
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.#drag(this.#root, actions.seek);
    for (const [side, handle] of this.#handles) {
      this.#drag(handle, (time) => actions.move(side, time), side);
      handle.addEventListener("keydown", (event) => {
        if (!(event.key in DIRECTIONS)) return;
        event.preventDefault();
        actions.nudge(side, DIRECTIONS[event.key], event.shiftKey);
      });
    }
    new ResizeObserver(() => this.#draw()).observe(byId("ruler"));
    this.#strip.addEventListener("load", () => (this.#strip.hidden = false));
  }

  /** @param {(Opening & { rank: number })[]} others The video's other results. */
  showOthers(others) {
    this.#others = others;
    this.#drawMarkers();
  }

  /** @param {Label[]} labels */
  showLabels(labels) {
    this.#labels = labels;
    this.#drawMarkers();
  }

  /** @param {Span & { video: VideoDetails }} moment Its ends may change, before `showMoment`. */
  show(moment) {
    if (moment.video.id !== this.#moment?.video.id) {
      this.#curve = null;
      this.#others = [];
      this.#labels = [];
    }
    this.#moment = moment;
    this.#zoom(moment.end - moment.start < SMALL_SHARE * moment.video.duration);
  }

  /** @param {Curve | null} curve */
  showCurve(curve) {
    this.#curve = curve;
    this.#drawCurve();
  }

  toggleZoom() {
    this.#zoom(!this.#isZoomed);
  }

  /** @param {number} time */
  showTime(time) {
    byId("playhead").hidden = time < this.#view.start || time > this.#view.end;
    byId("playhead").style.left = this.#percent(time);
  }

  showMoment() {
    const moment = this.#moment;
    if (!moment) return;
    const end = Math.min(moment.end, moment.video.duration);
    if (moment.start < this.#view.start || end > this.#view.end) return this.#zoom(true);
    this.#place(byId("selection"), moment);
    for (const [side, handle] of this.#handles) {
      handle.style.left = this.#percent(moment[side]);
      Object.assign(handle, {
        ariaValueMin: 0,
        ariaValueMax: moment.video.duration,
        ariaValueNow: moment[side],
        ariaValueText: clock(moment[side]),
      });
    }
  }

  get #seconds() {
    return this.#view.end - this.#view.start;
  }

  get #isZoomed() {
    return this.#seconds < (this.#moment?.video.duration ?? 0);
  }

  /**
   * @param {boolean} isClose
   * @returns {void}
   */
  #zoom(isClose) {
    if (!this.#moment) return;
    const { start, end, video } = this.#moment;
    const room = isClose ? Math.max(1.5 * (end - start), 3) : Infinity;
    this.#view = { start: Math.max(start - room, 0), end: Math.min(end + room, video.duration) };
    byId("zoom").textContent = this.#isZoomed ? "Whole video" : "Zoom in";
    this.#draw();
  }

  #draw() {
    if (!this.#moment) return;
    const { start, end } = this.#view;
    const { video } = this.#moment;
    const width = this.#root.clientWidth || 1;
    const step = TICKS.find((one) => (one * width) / this.#seconds >= TICK_PIXELS) ?? 24 * 3600;
    const ticks = [];
    for (let time = Math.ceil(start / step) * step; time < end; time += step) {
      const tick = element("span", {}, clock(time, 0));
      tick.style.left = this.#percent(time);
      ticks.push(tick);
    }
    byId("ruler").replaceChildren(...ticks);
    this.#drawMarkers();

    const frameWidth = 56 * clamp(video.width / video.height, 0.4, 3);
    const src = framesUrl(video.id, start, end, clamp(Math.round(width / frameWidth), 1, 40), 112);
    if (this.#strip.getAttribute("src") !== src) Object.assign(this.#strip, { hidden: true, src });
    this.#drawCurve();
    this.showMoment();
  }

  #drawMarkers() {
    const others = this.#others.map(({ rank, ...moment }) =>
      this.#marker(moment, String(rank), `Result ${rank}`),
    );
    byId("others").replaceChildren(...others);

    // Each label takes the first lane that is free, so that none hides another.
    /** @type {number[]} when each lane becomes free */
    const lanes = [];
    const shortest = (MIN_MARKER_PIXELS * this.#seconds) / (this.#root.clientWidth || 1);
    const labels = this.#labels
      .filter(({ start, end }) => end > this.#view.start && start < this.#view.end)
      .sort((one, other) => one.start - other.start)
      .map((label) => {
        const { query, verdict, start, end } = label;
        const free = lanes.findIndex((time) => time <= start);
        const lane = free < 0 ? lanes.length : free;
        lanes[lane] = Math.max(end, start + shortest);
        const marker = this.#marker(
          labelOpening(label),
          query,
          `${query}: ${VERDICTS[verdict].text}`,
        );
        marker.className = verdict;
        marker.style.setProperty("--lane", String(lane));
        return marker;
      });
    byId("marked").replaceChildren(...labels);
    this.#root.style.setProperty("--lanes", String(Math.max(lanes.length, 1)));
  }

  /**
   * @param {Opening} moment
   * @param {string} text
   * @param {string} meaning
   */
  #marker(moment, text, meaning) {
    const ariaLabel = `${meaning}, ${times(moment)}`;
    const marker = element("button", { ariaLabel, title: ariaLabel }, text);
    marker.addEventListener("click", () => this.#actions.open(moment));
    this.#place(marker, moment);
    return marker;
  }

  #drawCurve() {
    const { edges, values } = this.#curve ?? { edges: [], values: [] };
    /** @param {number} time */
    const x = (time) => (1000 * this.#share(time)).toFixed(2);
    const steps = values.map((value, n) => `V${(99 - 96 * value).toFixed(1)}H${x(edges[n + 1])}`);
    const path = values.length ? `M${x(edges[0])} 101${steps.join("")}V101` : "";
    one("#curve path", SVGElement).setAttribute("d", path);
  }

  /** @param {number} time */
  #share(time) {
    return (time - this.#view.start) / this.#seconds;
  }

  /** @param {number} time */
  #percent(time) {
    return `${100 * this.#share(time)}%`;
  }

  /**
   * @param {HTMLElement} box
   * @param {Span} span
   */
  #place(box, { start, end }) {
    box.style.left = this.#percent(start);
    box.style.width = `${100 * (this.#share(end) - this.#share(start))}%`;
  }

  /**
   * Makes a target draggable.
   * @param {HTMLElement} target
   * @param {(time: number) => void} onMove
   * @param {Side} [side] The end that it stands for. That keeps its offset from the pointer.
   */
  #drag(target, onMove, side) {
    /** @param {PointerEvent} event */
    const timeAt = ({ clientX }) => {
      const { left, width } = this.#root.getBoundingClientRect();
      return this.#view.start + ((clientX - left) / width) * this.#seconds;
    };
    target.addEventListener("pointerdown", (first) => {
      const isOnMarker = first.target instanceof Element && first.target.closest("button, #marked");
      if (first.button || isOnMarker || !this.#moment) return;
      first.stopPropagation();
      const distance = side ? this.#moment[side] - timeAt(first) : 0;
      /** @param {PointerEvent} event */
      const follow = (event) =>
        onMove(clamp(timeAt(event) + distance, this.#view.start, this.#view.end));
      target.setPointerCapture(first.pointerId);
      target.onpointermove = follow;
      target.onlostpointercapture = () => (target.onpointermove = null);
      if (!side) follow(first);
    });
  }
}
