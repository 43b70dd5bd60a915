"""Recognises a video that was encoded again: it is as long, looks alike and moves alike.

Looks alone would not do, as two events at one fixed camera look alike too. In doubt two videos are
not copies: a moment that is listed twice costs less than one that is hidden.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.recording import as_instant
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats
from vidspan.streams.retriever import Video

MAX_LENGTH_DIFFERENCE = 0.5  # seconds
_MAX_CLOCK_DIFFERENCE = 1.0  # seconds, to which tags are rounded
_SAME_LOOK, _SAME_MOTION = 0.9, 0.93  # a cosine similarity, and a correlation
_FRAMES, _STEPS = 8, 128
_MIN_STEPS = 12  # of frame change; fewer correlate by chance
_STILL = 0.01  # the least standard deviation of the root of frame change


class Signature(NamedTuple):
    look: Floats  # (dim,), the mean of evenly spaced frames
    motion: Floats  # (_STEPS,), standardised; zero if there is too little to tell
    regions: Regions  # without their embeddings

    @classmethod
    def of(cls, video: VideoFeatures) -> "Signature":
        times = (np.arange(_FRAMES) + 0.5) / _FRAMES * video.duration
        frames = video.embeddings[np.searchsorted(video.edges[1:-1], times)]
        return cls(
            look=l2_normalise(l2_normalise(frames).sum(axis=0)),
            motion=_motion(video),
            regions=replace(video.regions, embeddings=np.zeros((0, 0))),
        )

    def shows_the_same_as(self, other: "Signature") -> bool:
        return (
            float(self.look @ other.look) >= _SAME_LOOK
            and _has_every_track(self.regions, of=other.regions)
            and _has_every_track(other.regions, of=self.regions)
        )


class SignatureIndex:
    def __init__(self) -> None:
        self._known: list[tuple[Video, Signature]] = []
        self._motions = np.zeros((16, _STEPS), np.float32)

    def add(self, video: Video, signature: Signature) -> Video | None:
        """Returns an earlier video of which this one is a copy. Otherwise it is kept."""
        count = len(self._known)
        for number in np.flatnonzero(self._motions[:count] @ signature.motion >= _SAME_MOTION):
            earlier, known = self._known[number]
            if may_be_copies(video, earlier) and signature.shows_the_same_as(known):
                return earlier
        if count == len(self._motions):
            self._motions = np.vstack([self._motions, self._motions])
        self._motions[count] = signature.motion
        self._known.append((video, signature))
        return None


def may_be_copies(one: Video, other: Video) -> bool:
    """Whether they are as long, and were not recorded at different times."""
    first, second = one.recording.time_at(0), other.recording.time_at(0)
    if first and second:
        seconds_apart = abs(as_instant(first) - as_instant(second)).total_seconds()
        if seconds_apart > _MAX_CLOCK_DIFFERENCE:
            return False
    return abs(one.duration - other.duration) <= MAX_LENGTH_DIFFERENCE


def _has_every_track(regions: Regions, *, of: Regions) -> bool:
    """Whether something is in the same place at the same time: mostly, and once in each track.

    Compression may add or lose a track of one crop, so such a one need not be met.
    """
    is_met = [
        (_overlap(span, regions.spans) & _overlap(box, regions.boxes)).any()
        for span, box in zip(of.spans, of.boxes, strict=True)
    ]
    _, tracks, crop_counts = np.unique(of.tracks, return_inverse=True, return_counts=True)
    met_counts = np.bincount(tracks, weights=is_met)
    return not is_met or bool(np.mean(is_met) > 0.5 and met_counts[crop_counts > 1].all())


def _overlap(one: Floats, others: Floats) -> NDArray[np.bool_]:
    """Of spans or of boxes, whose first half is where they start."""
    (start, end), (starts, ends) = np.split(one, 2), np.split(others, 2, axis=1)
    return np.asarray(((starts < end) & (start < ends)).all(axis=1))


def _motion(video: VideoFeatures) -> Floats:
    """The mean frame change in equal parts of a video. Its root keeps one cut from deciding."""
    change = video.change
    if len(change.times) < _MIN_STEPS or np.sqrt(change.whole).std() < _STILL:
        return np.zeros(_STEPS, np.float32)
    fine = np.linspace(0, video.duration, _STEPS * (1 + 2 * len(change.times) // _STEPS))
    signals = (np.interp(fine, change.times, np.sqrt(s)) for s in (change.whole, change.local))
    means = np.array([signal.reshape(_STEPS, -1).mean(axis=1) for signal in signals])
    return l2_normalise(l2_normalise(means - means.mean(axis=1, keepdims=True)).sum(axis=0))
