"""Which frames are worth the encoder's time, and which stretch of video each then stands for."""

import math
from dataclasses import dataclass, field

import numpy as np

from vidspan.core.features import PictureChange
from vidspan.core.spans import Floats
from vidspan.encoders.change import CELLS, cell_differences
from vidspan.media.pictures import Pixels

# Part of every FeatureSpec. Give it a new number whenever other frames would be chosen.
SAMPLING = "adaptive-1"

# Differences from the last encoded frame, from 0 to 1.
_VISIBLE = 0.04  # in any one cell; less is noise
_STRIKING_IN_A_CELL = 0.15  # beyond _MOTION_ALLOWANCE times the usual motion of that cell
_STRIKING_OVERALL = 0.2
_MOTION_ALLOWANCE = 3

# Seconds.
_GAP_IF_STRIKING = 2.0  # between encoded frames, so no striking event of this length is missed
_GAP_IF_VISIBLE = 4.0
_SETTLING = 0.4  # the first frames after a change are often black, blurred or blended
_TICK = 0.5  # motion is measured over this, to be the same at any frame rate

_TICKS_REMEMBERED = 5


@dataclass
class Sampler:
    """Decides frame by frame, without looking ahead.

    The fields are all that it remembers, and arrays are replaced but never altered, so a shallow
    copy is enough to resume from.
    """

    encoded: Pixels  # thumbnail of the frame last encoded
    encoded_at: float
    due_at: float  # when to encode next; infinite while nothing has changed
    tick: Pixels
    tick_at: float
    motion: Floats = field(  # (ticks, CELLS, CELLS)
        default_factory=lambda: np.zeros((_TICKS_REMEMBERED, CELLS, CELLS), np.float32)
    )

    @classmethod
    def starting_with(cls, thumbnail: Pixels, time: float) -> "Sampler":
        return cls(thumbnail, -math.inf, time + _SETTLING, thumbnail, time)

    def wants(self, thumbnail: Pixels, time: float, next_time: float) -> bool:
        """Whether to encode this frame. After the last frame, `next_time` is infinite."""
        if time - self.tick_at >= _TICK:
            self.motion = np.concatenate(
                [self.motion[1:], [cell_differences(self.tick, thumbnail)]]
            )
            self.tick, self.tick_at = thumbnail, time
        if self.encoded_at > -math.inf:
            self._schedule(cell_differences(self.encoded, thumbnail), time)
        # A frame that is still on screen when one is due must be taken now, as in a slide show.
        if next_time <= self.due_at:
            return False
        self.encoded, self.encoded_at, self.due_at = thumbnail, time, math.inf
        return True

    def _schedule(self, difference: Floats, time: float) -> None:
        if difference.max() < _VISIBLE:
            self.due_at = math.inf
            return
        # The median, because a cut in one tick says nothing about how much things usually move.
        usual = np.sort(self.motion, axis=0)[_TICKS_REMEMBERED // 2]
        is_striking = (
            difference.mean() > _STRIKING_OVERALL
            or (difference > _STRIKING_IN_A_CELL + _MOTION_ALLOWANCE * usual).any()
        )
        gap = _GAP_IF_STRIKING if is_striking else _GAP_IF_VISIBLE
        self.due_at = min(self.due_at, max(self.encoded_at + gap, time + _SETTLING))


def clip_edges(times: Floats, change: PictureChange, start: float, end: float) -> Floats:
    """Where each encoded frame's clip gives way to the next: on a cut, if there is one between."""
    # After a longer gap, the picture must have been still until just before the later frame.
    was_still = np.diff(times) > _GAP_IF_VISIBLE + _SETTLING
    earliest = np.where(was_still, times[1:] - 3 * _SETTLING, times[:-1])
    inner = (earliest + times[1:]) / 2
    strength = change.cut_strength()
    firsts = np.searchsorted(change.times, earliest, side="right")
    lasts = np.searchsorted(change.times, times[1:], side="right")
    for index, (first, last) in enumerate(zip(firsts, lasts, strict=True)):
        if strength[first:last].any():
            inner[index] = change.times[first + strength[first:last].argmax()]
        elif last - first == 1:  # few frames, as in a slide show: only one can be the first
            inner[index] = change.times[first]
    return np.concatenate([[start], inner, [end]])
