"""Recognises a video that was encoded again: it is as long, looks alike and moves alike.

Looks alone would not do, as two events at one fixed camera look alike too.
"""

from typing import NamedTuple

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import Floats
from vidspan.streams.retriever import Video

MAX_LENGTH_DIFFERENCE = 0.5  # seconds
_SAME_LOOK, _SAME_MOTION = 0.9, 0.93  # a cosine similarity, and a correlation
_FRAMES, _STEPS = 8, 128
_MIN_STEPS = 12  # of frame change; fewer correlate by chance
_STILL = 0.01  # the least standard deviation of the root of frame change


class Signature(NamedTuple):
    duration: float
    look: Floats  # (dim,), the mean of evenly spaced frames
    motion: Floats  # (_STEPS,), standardised; zero if there is too little to tell

    @classmethod
    def of(cls, video: VideoFeatures) -> "Signature":
        times = (np.arange(_FRAMES) + 0.5) / _FRAMES * video.duration
        frames = video.embeddings[np.searchsorted(video.edges[1:-1], times)]
        return cls(video.duration, l2_normalise(l2_normalise(frames).sum(axis=0)), _motion(video))


class SignatureIndex:
    def __init__(self) -> None:
        self._known: list[tuple[Video, Signature]] = []
        self._motions = np.zeros((16, _STEPS), np.float32)

    def add(self, video: Video, signature: Signature) -> Video | None:
        """Returns an earlier video of which this one is a copy. Otherwise it is kept."""
        count = len(self._known)
        for number in np.flatnonzero(self._motions[:count] @ signature.motion >= _SAME_MOTION):
            earlier, (duration, look, _) = self._known[number]
            is_as_long = abs(duration - signature.duration) <= MAX_LENGTH_DIFFERENCE
            if is_as_long and look @ signature.look >= _SAME_LOOK:
                return earlier
        if count == len(self._motions):
            self._motions = np.vstack([self._motions, self._motions])
        self._motions[count] = signature.motion
        self._known.append((video, signature))
        return None


def _motion(video: VideoFeatures) -> Floats:
    """The mean frame change in equal parts of a video. Its root keeps one cut from deciding."""
    change = video.change
    if len(change.times) < _MIN_STEPS or np.sqrt(change.whole).std() < _STILL:
        return np.zeros(_STEPS, np.float32)
    fine = np.linspace(0, video.duration, _STEPS * (1 + 2 * len(change.times) // _STEPS))
    signals = (np.interp(fine, change.times, np.sqrt(s)) for s in (change.whole, change.local))
    means = np.array([signal.reshape(_STEPS, -1).mean(axis=1) for signal in signals])
    return l2_normalise(l2_normalise(means - means.mean(axis=1, keepdims=True)).sum(axis=0))
