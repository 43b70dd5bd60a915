// Draws on the picture: the outline that follows the open moment's thing, and the zone.

import { address, watch } from "./address.js";
import { byId, clamp, toast, videoElement } from "./dom.js";
import { search } from "./question.js";

const MIN_SIDE = 0.02; // of the frame; a smaller drag is a slip
const MAX_LEAD = 0.01; // seconds, by which a frame may start before its moment

/** @type {number[] | null} the box of the thing that is outlined now */
export let outlined = null;

export function initRegion() {
  byId("drawing").addEventListener("pointerdown", dragZone);
  watch(["zone"], showZone);
}

/**
 * @param {number[][] | undefined} outline Rows of a time and a box.
 * @param {number} time
 */
export function showOutline(outline, time) {
  outlined = outline?.length ? boxAt(outline, time) : null;
  place(byId("region"), outlined);
  showZone();
}

/** Lets the user drag a box over the picture, and searches within it. */
export function drawZone() {
  if (!videoElement().videoWidth) return toast("Open one of the camera's videos first");
  byId("drawing").hidden = false;
  byId("screen").scrollIntoView({ block: "nearest" });
  toast("Drag a box over the picture");
}

/** @type {(outline: number[][], time: number) => number[] | null} */
function boxAt(outline, time) {
  const times = outline.map(([at]) => at);
  if (time < times[0] - MAX_LEAD || time >= times[times.length - 1]) return null;
  const later = times.findIndex((at) => at > time);
  const next = Math.max(later, 1);
  const [start, ...from] = outline[next - 1];
  const [end, ...to] = outline[next];
  const share = clamp((time - start) / (end - start), 0, 1);
  return from.map((side, index) => side + share * (to[index] - side));
}

function showZone() {
  if (byId("drawing").hidden) place(byId("zone-box"), address.zone?.split(",").map(Number));
}

/** Where the frame lies within the screen, in pixels. It is letterboxed. */
function frame() {
  const { clientWidth, clientHeight, videoWidth, videoHeight } = videoElement();
  const scale = Math.min(clientWidth / videoWidth, clientHeight / videoHeight);
  const width = scale * videoWidth;
  const height = scale * videoHeight;
  return { x: (clientWidth - width) / 2, y: (clientHeight - height) / 2, width, height };
}

/** @type {(shape: HTMLElement, box?: number[] | null) => void} */
function place(shape, box) {
  shape.hidden = !(box && videoElement().videoWidth);
  if (!box || shape.hidden) return;
  const { x, y, width, height } = frame();
  const [left, top, right, bottom] = box;
  Object.assign(shape.style, {
    left: `${x + left * width}px`,
    top: `${y + top * height}px`,
    width: `${(right - left) * width}px`,
    height: `${(bottom - top) * height}px`,
  });
}

/** @param {PointerEvent} event */
function pointOf({ offsetX, offsetY }) {
  const { x, y, width, height } = frame();
  return [clamp((offsetX - x) / width, 0, 1), clamp((offsetY - y) / height, 0, 1)];
}

/** @param {PointerEvent} pressed */
function dragZone(pressed) {
  const sheet = byId("drawing");
  const [x, y] = pointOf(pressed);
  /** @param {PointerEvent} event */
  const boxTo = (event) => {
    const [across, down] = pointOf(event);
    return [Math.min(x, across), Math.min(y, down), Math.max(x, across), Math.max(y, down)];
  };
  sheet.setPointerCapture(pressed.pointerId);
  sheet.onpointermove = (moved) => place(byId("zone-box"), boxTo(moved));
  sheet.onpointerup = sheet.onpointercancel = (released) => {
    sheet.onpointermove = sheet.onpointerup = sheet.onpointercancel = null;
    sheet.hidden = true;
    const box = boxTo(released);
    const isLarge = box[2] - box[0] >= MIN_SIDE && box[3] - box[1] >= MIN_SIDE;
    if (released.type === "pointerup" && isLarge) {
      search({ zone: box.map((side) => side.toFixed(2)).join() });
    }
    showZone();
  };
}
