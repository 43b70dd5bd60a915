"""Finds a video's still shots, and the frames in them that need a look, in bounded memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels
from vidspan.streams.regions import background, blobs, views
from vidspan.streams.regions.background import Masks

_FRAMES_PER_SECOND = 4
_CUT_SHARE = 0.55  # of the pixels; a frame that changes more needs a new background
_COLOURLESS = 2.0  # the mean range of a pixel's channels, from 0 to 255
_MIN_SHOT_SECONDS = 45.0  # or half of the video. Shorter shots are edited footage.
_WINDOW_SECONDS = 300.0  # that share one background
_MIN_CHANGE = 6  # pixels of a thumbnail, as a distant walker takes


class Look(NamedTuple):
    """A frame that differs from the last one looked at. It stands for the footage until `end`."""

    time: float
    end: float
    blobs: Floats  # (blobs, 4): the boxes round what differs from the background
    changed: Masks  # (cells, cells): where it differs from the last look


class _Window(NamedTuple):
    """Frames that share one background."""

    frames: list[tuple[float, Pixels]]
    start: float  # frames before this are only context
    end: float


class MotionWatcher:
    """A `FrameWatcher`. After `finish`, it holds the still shots and their looks."""

    def __init__(self, interval: float) -> None:
        """Looks are at least `interval` seconds apart."""
        self.is_finished = False
        self.shots: list[tuple[float, float]] = []
        self.looks: list[Look] = []
        self.ends: list[Pixels] = []  # the first and the last thumbnail
        self._interval = interval
        self._frames: list[tuple[float, Pixels]] = []
        self._passed: tuple[float, Pixels] | None = None  # the latest frame, if it was not due
        self._shot_start = self._window_start = 0.0
        self._waiting: list[_Window] = []  # of this shot, until it has lasted long enough
        self._longest_short: list[_Window] = []

    def watch(self, time: float, thumbnail: Pixels) -> None:
        self.ends = [self.ends[0] if self.ends else thumbnail, thumbnail]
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
        if not self.shots and _seconds(self._longest_short) > duration / 2:
            self._examine(self._longest_short, self._longest_short[0].start)
        self.is_finished = True

    def _add(self, time: float, thumbnail: Pixels) -> None:
        if not self._frames:
            self._shot_start = self._window_start = time
        elif _is_abrupt(thumbnail, before := self._frames[-1][1]):
            if views.is_same_view(views.grey(thumbnail), views.grey(before)):
                self._end_window(time, context=0.0)  # as when a camera goes over to infrared
            else:
                self._end_shot(time)
        elif time - self._window_start >= _WINDOW_SECONDS:
            self._end_window(time, context=background.HOLD_SECONDS)
        self._frames.append((time, thumbnail))

    def _end_window(self, end: float, context: float) -> None:
        self._waiting.append(_Window(self._frames, self._window_start, end))
        self._frames = [frame for frame in self._frames if frame[0] >= end - context]
        self._window_start = end
        if end - self._shot_start >= _MIN_SHOT_SECONDS:
            self._examine(self._waiting, self._shot_start)
            self._waiting = []

    def _end_shot(self, end: float) -> None:
        self._end_window(end, context=0.0)
        self._longest_short = max(self._longest_short, self._waiting, key=_seconds)
        self._waiting, self._shot_start = [], end

    def _examine(self, windows: list[_Window], shot_start: float) -> None:
        for window in windows:
            times, images = map(np.array, zip(*window.frames, strict=True))
            if views.is_still(images):
                is_open = bool(self.shots) and shot_start < self.shots[-1][1] == window.start
                self.shots.append((self.shots.pop()[0] if is_open else window.start, window.end))
                found = list(self._looks(times, images, window.start))
                ends = [*(look.time for look in found[1:]), window.end]
                self.looks += [look._replace(end=e) for look, e in zip(found, ends, strict=True)]

    def _looks(self, times: Floats, images: Pixels, start: float) -> Iterator[Look]:
        scene = background.foreground(times, images)
        has_blobs = scene.masks.mean(axis=(1, 2)) >= blobs.MIN_AREA
        last = first = int(np.searchsorted(times, start))
        for number in range(first, len(times)):
            # Half a step early, or a frame rate that is a little off would skip every other look.
            if 0 < times[number] - times[last] < self._interval - 0.5 / _FRAMES_PER_SECOND:
                continue
            gain = scene.gains[number] - scene.gains[last]
            changed = background.difference(images[number], images[last], gain) > scene.threshold
            is_new = changed.sum() >= _MIN_CHANGE or has_blobs[number] != has_blobs[last]
            if is_new or number == first:
                empty = background.relit(scene.background, scene.gains[number])
                boxes = blobs.largest(scene.masks[number], images[number], empty)
                time, last = float(times[number]), number
                yield Look(time, end=time, blobs=boxes, changed=background.by_cell(changed))


def _is_abrupt(thumbnail: Pixels, before: Pixels) -> bool:
    """Whether most of the picture has changed, or all its colour has come or gone."""
    less, more = sorted(np.ptp(image[::4, ::4], axis=-1).mean() for image in (thumbnail, before))
    is_switched = less < _COLOURLESS < more / 3
    return is_switched or background.changed_share(thumbnail, before) > _CUT_SHARE


def _seconds(windows: list[_Window]) -> float:
    return windows[-1].end - windows[0].start if windows else 0.0
