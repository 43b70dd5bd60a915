"""Finds the still shots of a video, and the foreground blobs in them, in bounded memory."""

from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels
from vidspan.streams.regions import background, blobs

_FRAMES_PER_SECOND = 4
_CUT_SHARE = 0.55  # of the pixels; a frame that changes more starts a new shot
_MIN_SHOT_SECONDS = 45.0  # or half of the video. Shorter shots are edited footage.
_WINDOW_SECONDS = 300.0  # that share one background


class Detection(NamedTuple):
    """The foreground of one frame, which is shown from `start` to `end`."""

    start: float
    end: float
    boxes: Floats  # (blobs, 4): left, top, right and bottom, in fractions of the frame
    areas: Floats  # (blobs,) in fractions of the frame, largest first


class _Window(NamedTuple):
    frames: list[tuple[float, Pixels]]
    start: float  # frames before this are only context
    end: float


class ForegroundDetector:
    """A `FrameWatcher`. After `finish`, it holds the still shots and their detections."""

    def __init__(self) -> None:
        self.is_finished = False
        self.shots: list[tuple[float, float]] = []
        self.detections: list[Detection] = []
        self._frames: list[tuple[float, Pixels]] = []
        self._passed: tuple[float, Pixels] | None = None  # the latest frame, if it was not due
        self._start = 0.0
        self._longest_short = _Window([], 0.0, 0.0)

    def watch(self, time: float, thumbnail: Pixels) -> None:
        # The last frame before a gap counts too: decoding skips ahead once it has found a change.
        if self._passed and time - self._passed[0] > 1 / _FRAMES_PER_SECOND:
            self._add(*self._passed)
        step = int(time * _FRAMES_PER_SECOND)
        is_due = not self._frames or step != int(self._frames[-1][0] * _FRAMES_PER_SECOND)
        self._passed = None if is_due else (time, thumbnail)
        if is_due:
            self._add(time, thumbnail)

    def finish(self, duration: float) -> None:
        if self._frames:
            self._end_shot(duration)
        if not self.shots and self._longest_short.end - self._longest_short.start > duration / 2:
            self._detect(self._longest_short)
        self.is_finished = True

    def _add(self, time: float, thumbnail: Pixels) -> None:
        if self._frames:
            _, before = self._frames[-1]
            if background.changed_share(thumbnail, before) > _CUT_SHARE:
                self._end_shot(time)
            elif time - self._start >= _WINDOW_SECONDS:
                self._detect(_Window(self._frames, self._start, time))
                context = time - background.HOLD_SECONDS
                self._frames, self._start = [f for f in self._frames if f[0] >= context], time
        if not self._frames:
            self._start = time
        self._frames.append((time, thumbnail))

    def _end_shot(self, end: float) -> None:
        window, self._frames = _Window(self._frames, self._start, end), []
        if end - window.frames[0][0] >= _MIN_SHOT_SECONDS:
            self._detect(window)
        else:
            self._longest_short = max(self._longest_short, window, key=lambda w: w.end - w.start)

    def _detect(self, window: _Window) -> None:
        times, images = map(np.array, zip(*window.frames, strict=True))
        if (found := background.foreground(times, images)) is None:
            return
        continues = times[0] < window.start and self.shots and self.shots[-1][1] == window.start
        self.shots.append((self.shots.pop()[0] if continues else window.start, window.end))
        ends = np.append(times[1:], window.end)
        has_area = found.masks.mean(axis=(1, 2)) >= blobs.MIN_AREA
        for n in np.flatnonzero(has_area & (times >= window.start)):
            scene = background.relit(found.background, found.gains[n])
            boxes, areas = blobs.largest(found.masks[n], images[n], scene)
            if len(areas):
                self.detections.append(Detection(times[n], ends[n], boxes, areas))
