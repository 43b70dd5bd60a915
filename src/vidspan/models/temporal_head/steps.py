"""A video as the sequence of steps that the temporal head reads: its clips, long ones split."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import Floats, Indices, between, mean_over
from vidspan.models import signals

_MAX_STEP_SECONDS = 3.2
_MAX_STEPS_PER_CLIP = 4  # a still hour is one observation, however long it is


@dataclass(frozen=True, eq=False)
class Steps:
    """Per-step arrays, with the step as their first axis."""

    embeddings: Floats  # (steps, dim)
    seconds: Floats
    cuts: Floats  # the strength of the cut with which each starts
    motion: Floats  # the mean change from frame to frame; NaN if that is not known
    audio: Floats  # (steps, audio dim), which may be 0

    @classmethod
    def from_clips(cls, video: VideoFeatures) -> Self:
        count, change = len(video.times), video.change
        motion = np.full(count, np.nan)
        if len(change.times):
            steady = np.where(change.cut_strength > 0, np.median(change.whole), change.whole)
            motion = mean_over(between(video.edges), np.append(0.0, change.times), steady)
        audio = np.zeros((count, 0), np.float32) if video.audio is None else video.audio
        cuts = np.append(0.0, signals.cuts(video))
        return cls(video.embeddings, np.diff(video.edges), cuts, motion, audio)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, index: slice | Indices) -> Self:
        rows = np.arange(len(self))[index]  # as indices, so that a slice is copied too
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def edges(self) -> Floats:
        """(steps + 1,) in seconds from the first step's start."""
        return np.append(0.0, np.cumsum(self.seconds))

    @property
    def shots(self) -> Indices:
        """The first step of each shot."""
        return np.flatnonzero(np.append(True, self.cuts[1:] > 0.5))

    def divided(self) -> Self:
        """Splits long steps evenly, so that a moment's length in steps reflects its duration."""
        parts = np.ceil(self.seconds / _MAX_STEP_SECONDS).clip(1, _MAX_STEPS_PER_CLIP)
        source = np.repeat(np.arange(len(self)), parts.astype(int))
        steps = self[source]
        steps.seconds[:] /= parts[source]
        steps.cuts[1:] *= np.diff(source)
        return steps

    def merged(self, firsts: Indices) -> Self:
        """Pools the steps from each of `firsts` until the next into one."""
        # For rows this wide, a loop is several times faster than reduceat.
        sums = [self.embeddings[a:b].sum(axis=0) for a, b in pairwise([*firsts, len(self)])]
        return type(self)(
            l2_normalise(np.array(sums)),
            np.add.reduceat(self.seconds, firsts),
            self.cuts[firsts],
            segment_means(self.motion, firsts),
            segment_means(self.audio, firsts),
        )


def segment_means(rows: Floats, firsts: Indices) -> Floats:
    """The mean of the rows from each of `firsts` until the next."""
    if len(firsts) == len(rows):
        return rows
    counts = np.diff(firsts, append=len(rows)).astype(rows.dtype)
    means: Floats = (np.add.reduceat(rows, firsts).T / counts).T
    return means
