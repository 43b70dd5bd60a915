// Covers the paused video with a copy of the frame that it holds.
//
// Chromium drops a frame that is decoded before the one before it has reached the screen. A paused
// video sends no further frame, so after quick steps it can show an older one for good.

import { one } from "./dom.js";

/** @param {HTMLVideoElement} video */
export function coverWhilePaused(video) {
  const still = one("#still", HTMLCanvasElement);
  const draw = () => {
    still.hidden = !(video.paused && video.videoWidth);
    if (still.hidden) return;
    still.width = video.videoWidth;
    still.height = video.videoHeight;
    still.getContext("2d")?.drawImage(video, 0, 0, still.width, still.height);
  };
  // The frame itself may come after `seeked`. Asking again before drawing leaves no gap to miss it.
  const onEachFrame = () => {
    video.requestVideoFrameCallback?.(onEachFrame);
    draw();
  };
  onEachFrame();
  for (const name of ["seeked", "playing", "emptied"]) video.addEventListener(name, draw);
}
