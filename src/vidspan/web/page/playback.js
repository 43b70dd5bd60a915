// The volume, which is remembered, and the full screen.

import { byId, inputById, videoElement } from "./dom.js";

const VOLUME = "vidspan-volume";

export function initPlayback() {
  const video = videoElement();
  const slider = inputById("volume");
  slider.addEventListener("input", () => {
    video.volume = slider.valueAsNumber;
    video.muted = false;
    localStorage.setItem(VOLUME, slider.value);
  });
  video.addEventListener("volumechange", () => {
    slider.valueAsNumber = video.muted ? 0 : video.volume;
    byId("mute").textContent = video.muted ? "Unmute" : "Mute";
  });
  video.volume = Number(localStorage.getItem(VOLUME) ?? 1);
}

export function toggleMute() {
  videoElement().muted = !videoElement().muted;
}

export function toggleFullScreen() {
  if (document.fullscreenElement) return document.exitFullscreen();
  if (document.fullscreenEnabled) return byId("screen").requestFullscreen();
  // An iPhone has only its own player.
  const video = /** @type {{ webkitEnterFullscreen?: () => void }} */ (videoElement());
  return video.webkitEnterFullscreen?.();
}
