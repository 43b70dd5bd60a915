// Outlines where in the frame the open moment happens, while it lasts.

import { byId } from "./dom.js";

export function showRegion(moment, time) {
  const [outline, video] = [byId("region"), byId("video")];
  const isDuring = moment?.region && moment.start <= time + 0.01 && time < moment.end;
  outline.hidden = !(isDuring && video.videoWidth);
  if (outline.hidden) return;
  // The frame is letterboxed within its element.
  const scale = Math.min(video.clientWidth / video.videoWidth, video.clientHeight / video.videoHeight);
  const [width, height] = [scale * video.videoWidth, scale * video.videoHeight];
  const [left, top, right, bottom] = moment.region;
  Object.assign(outline.style, {
    left: `${(video.clientWidth - width) / 2 + left * width}px`,
    top: `${(video.clientHeight - height) / 2 + top * height}px`,
    width: `${(right - left) * width}px`,
    height: `${(bottom - top) * height}px`,
  });
}
