// Draws on the picture: the outline that follows the open moment's thing, and the zone.

import { address, watch } from "./address.js";
import { byId, clamp, toast } from "./dom.js";
import { search } from "./question.js";

const MIN_SIDE = 0.02; // of the frame; a smaller drag is a slip
const MAX_LEAD = 0.01; // seconds, by which a frame may start before its moment

export let outlined = null; // the box of the thing that is outlined now

/** `outline` has rows of a time and a box. */
export function showOutline(outline, time) {
  outlined = outline?.length ? boxAt(outline, time) : null;
  place(byId("region"), outlined);
  showZone();
}

/** Lets the user drag a box over the picture, and searches within it. */
export function drawZone() {
  if (!byId("video").videoWidth) return toast("Open one of the camera's videos first");
  byId("drawing").hidden = false;
  byId("screen").scrollIntoView({ block: "nearest" });
  toast("Drag a box over the picture");
}

function boxAt(outline, time) {
  if (time < outline[0][0] - MAX_LEAD || time >= outline.at(-1)[0]) return null;
  const next = Math.max(outline.findIndex(([at]) => at > time), 1);
  const [[start, ...from], [end, ...to]] = [outline[next - 1], outline[next]];
  const share = clamp((time - start) / (end - start), 0, 1);
  return from.map((side, index) => side + share * (to[index] - side));
}

const showZone = () => byId("drawing").hidden && place(byId("zone-box"), address.zone?.split(",").map(Number));

/** Where the frame lies within the screen, in pixels. It is letterboxed. */
function frame() {
  const { clientWidth, clientHeight, videoWidth, videoHeight } = byId("video");
  const scale = Math.min(clientWidth / videoWidth, clientHeight / videoHeight);
  const [width, height] = [scale * videoWidth, scale * videoHeight];
  return { x: (clientWidth - width) / 2, y: (clientHeight - height) / 2, width, height };
}

function place(shape, box) {
  shape.hidden = !(box && byId("video").videoWidth);
  if (shape.hidden) return;
  const [{ x, y, width, height }, [left, top, right, bottom]] = [frame(), box];
  Object.assign(shape.style, {
    left: `${x + left * width}px`,
    top: `${y + top * height}px`,
    width: `${(right - left) * width}px`,
    height: `${(bottom - top) * height}px`,
  });
}

function pointOf({ offsetX, offsetY }) {
  const { x, y, width, height } = frame();
  return [clamp((offsetX - x) / width, 0, 1), clamp((offsetY - y) / height, 0, 1)];
}

byId("drawing").addEventListener("pointerdown", (pressed) => {
  const [sheet, [x, y]] = [pressed.target, pointOf(pressed)];
  const boxTo = ([across, down]) => [Math.min(x, across), Math.min(y, down), Math.max(x, across), Math.max(y, down)];
  sheet.setPointerCapture(pressed.pointerId);
  sheet.onpointermove = (moved) => place(byId("zone-box"), boxTo(pointOf(moved)));
  sheet.onpointerup = sheet.onpointercancel = (released) => {
    sheet.onpointermove = sheet.onpointerup = sheet.onpointercancel = null;
    sheet.hidden = true;
    const box = boxTo(pointOf(released));
    const isDrawn = released.type === "pointerup" && box[2] - box[0] >= MIN_SIDE && box[3] - box[1] >= MIN_SIDE;
    if (isDrawn) search({ zone: box.map((side) => side.toFixed(2)).join() });
    showZone();
  };
});
watch(["zone"], showZone);
