"""Chooses the frames to encode, and the clip of video that each represents."""

import math
from dataclasses import dataclass, field

import numpy as np

from vidspan.core.features import FrameChange
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.media.frame_skipping import FrameSkipping
from vidspan.media.images import Pixels
from vidspan.streams.frames.change import CELLS, THUMBNAIL, cell_differences, colour_difference

_RULES_VERSION = 1  # increment it when the choice of frames changes

# Differences in one cell, from 0 to 1.
_NOISE = 0.015  # less is no motion
_VISIBLE = 0.04  # less is no change
_ABRUPT = 0.05  # beyond the allowances for motion
_CELL_MOTION_ALLOWANCE = 3  # times the cell's usual motion

FEW_CELLS = 8  # of 256, as a clock or a tree in the wind takes
_SECONDS_FOR_FEW_CELLS = 30.0
HISTORY = 5  # checks, each at most a second after the last
_SECOND = 1.002  # enough for 30 frames at 29.97, with times in whole milliseconds


@dataclass(frozen=True)
class _Rule:
    seconds: float  # between encoded frames while things move
    colour: float  # a greater `colour_difference` is another scene
    motion_allowance: float  # for each cell, times the usual motion of the whole frame

    def is_abrupt(self, before: Pixels, now: Pixels, motion: Floats) -> bool:
        """Whether two frames differ more than recent motion, (checks, CELLS, CELLS), explains."""
        cells = cell_differences(before, now)
        if cells.max() < _VISIBLE:
            return False
        # A low quantile, because cuts and short events say nothing about the usual motion.
        usual = (len(motion) - 1) // 3
        per_cell = np.sort(motion, axis=0)[usual]
        whole = np.sort((motion * (motion > _NOISE)).mean(axis=(1, 2)))[usual]
        allowed = _ABRUPT + _CELL_MOTION_ALLOWANCE * per_cell + self.motion_allowance * whole
        return bool((cells > allowed).any() or colour_difference(before, now) > self.colour)


_RULES = {
    Quality.FAST: _Rule(seconds=10.0, colour=0.55, motion_allowance=60),
    Quality.BALANCED: _Rule(seconds=6.0, colour=0.35, motion_allowance=40),
    Quality.FINE: _Rule(seconds=1.0, colour=0.35, motion_allowance=40),
}


def changed_cells(first: Pixels, second: Pixels) -> int:
    return int((cell_differences(first, second) >= _VISIBLE).sum())


def sampling_name(quality: Quality) -> str:
    """Returns the `FeatureSpec.sampling` of a quality."""
    return f"{quality}-{_RULES_VERSION}"


def frame_skipping(quality: Quality) -> FrameSkipping | None:
    """Returns the skipping rule: `fast` takes keyframes if they are close, `best` skips none."""

    def needs_decoding(opening: Pixels, last: Pixels, key: Pixels) -> bool:
        motion = np.array([cell_differences(opening, later) for later in (last, key)])
        return _RULES[quality].is_abrupt(last, key, motion)

    if quality == Quality.FAST:
        return FrameSkipping(2 * _SECOND, THUMBNAIL, None)
    return None if quality == Quality.BEST else FrameSkipping(_SECOND, THUMBNAIL, needs_decoding)


@dataclass
class Sampler:
    """Checks frames at most a second apart, and decides online whether to encode each.

    The fields are its whole state, and arrays are replaced but never mutated, so a shallow copy is
    enough to resume from.
    """

    looked: Pixels  # thumbnail of the last frame checked
    looked_at: float
    encoded: Pixels
    encoded_at: float = -math.inf
    new_since: float = -math.inf  # the earliest possible start of the last encoded frame's content
    motion: Floats = field(  # (checks, CELLS, CELLS)
        default_factory=lambda: np.zeros((HISTORY, CELLS, CELLS), np.float32)
    )

    @classmethod
    def starting_with(cls, thumbnail: Pixels, time: float) -> "Sampler":
        # Backdated, because a video's very first frame is often black.
        return cls(thumbnail, time - 0.3, thumbnail)

    def wants(self, quality: Quality, thumbnail: Pixels, time: float, next_time: float) -> bool:
        """Whether to encode this frame. The next decoded frame is at `next_time`."""
        if next_time - self.looked_at <= _SECOND:
            return False
        since = self._new_since(_RULES.get(quality), thumbnail, time)
        if self.encoded_at > -math.inf and time - self.looked_at > _SECOND / 2:
            moved = cell_differences(self.looked, thumbnail)
            self.motion = np.concatenate([self.motion[1:], [moved]])
        self.looked, self.looked_at = thumbnail, time
        if since is not None:
            self.encoded, self.encoded_at, self.new_since = thumbnail, time, since
        return since is not None

    def _new_since(self, rule: _Rule | None, thumbnail: Pixels, time: float) -> float | None:
        """Returns this frame's `new_since`, or None if the last encoded frame represents it."""
        if rule is None or self.encoded_at == -math.inf:
            return self.looked_at
        if rule.is_abrupt(self.encoded, thumbnail, self.motion):
            return self.looked_at
        changed = changed_cells(self.encoded, thumbnail)
        wait = _SECONDS_FOR_FEW_CELLS if changed <= FEW_CELLS else rule.seconds
        if changed and time - self.encoded_at > wait - _SECOND / 2:
            return min(max(self.encoded_at, time - rule.seconds), self.looked_at)
        return None


def clip_edges(times: Floats, new_since: Floats, change: FrameChange) -> Floats:
    """Returns the boundaries between clips, (clips - 1,), each on a cut if there is one."""
    inner, strength = (new_since[1:] + times[1:]) / 2, change.cut_strength
    # Amid motion, a change may stand out only some checks after its cut.
    long_before = np.maximum(times[:-1], times[1:] - HISTORY)
    bounds = np.searchsorted(change.times, [long_before, new_since[1:], times[1:]], side="right")
    for index, (early, first, last) in enumerate(bounds.T):
        if not strength[first:last].any() and last - first != 1:
            first = early
        # With few frames, as in a slide show, only one can be the first, however faint its cut.
        if strength[first:last].any() or last - first == 1:
            inner[index] = change.times[first + strength[first:last].argmax()]
    return inner
