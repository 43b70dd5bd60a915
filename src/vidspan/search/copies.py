"""Recognises a video that was encoded again: it is as long, looks alike and moves alike.

Looks alone would not do, as two events at one fixed camera look alike too. In doubt two videos are
not copies: a moment that is listed twice costs less than one that is hidden.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.recording import as_instant
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, iou
from vidspan.core.tracks import box_iou
from vidspan.encoders.cosines import cosine_marks
from vidspan.streams.candidate import Video

MAX_LENGTH_DIFFERENCE = 0.5  # seconds
_MAX_CLOCK_DIFFERENCE = 1.0  # seconds, to which tags are rounded
_SAME_MOTION = 0.93  # a correlation
_SAME_PLACE = 0.5  # the IoU of two boxes
_FRAMES, _STEPS = 8, 128
_MIN_STEPS = 12  # of frame change; fewer correlate by chance
_STILL = 0.01  # the least standard deviation of the root of frame change


class Signature(NamedTuple):
    look: Floats  # (dim,), the mean of evenly spaced frames
    motion: Floats  # (_STEPS,), standardised; zero if there is too little to tell
    regions: Regions | None  # without their embeddings

    @classmethod
    def of(cls, video: VideoFeatures) -> "Signature":
        frames = video.embeddings[np.searchsorted(video.edges[1:-1], _times(video, _FRAMES))]
        return cls(
            look=l2_normalise(l2_normalise(frames).sum(axis=0)),
            motion=_motion(video),
            regions=_steady_regions(video),
        )

    def moves_in_the_same_places_as(self, other: "Signature") -> bool:
        ours, theirs = self.regions, other.regions
        if ours is None or theirs is None:
            return True
        return _has_every_track(ours, of=theirs) and _has_every_track(theirs, of=ours)


class SignatureIndex:
    def __init__(self, encoder: str) -> None:
        self._same_look = cosine_marks(encoder).same_video
        self._known: list[tuple[Video, Signature]] = []
        self._motions = np.zeros((16, _STEPS), np.float32)

    def add(self, video: Video, signature: Signature) -> Video | None:
        """Returns an earlier video of which this one is a copy. Otherwise it is kept."""
        count = len(self._known)
        for number in np.flatnonzero(self._motions[:count] @ signature.motion >= _SAME_MOTION):
            earlier, known = self._known[number]
            if (
                may_be_copies(video, earlier)
                and signature.look @ known.look >= self._same_look
                and signature.moves_in_the_same_places_as(known)
            ):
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


def _times(video: VideoFeatures, count: int) -> Floats:
    return (np.arange(count) + 0.5) / count * video.duration


def _steady_regions(video: VideoFeatures) -> Regions | None:
    """None if the scene is never empty: its tracks then change with the compression.

    Motion that never stops tells such videos apart by itself.
    """
    (starts, ends), times = video.regions.spans.T, _times(video, _STEPS)[:, None]
    is_always_busy = ((starts <= times) & (times <= ends)).any(axis=1).all()
    return None if is_always_busy else replace(video.regions, embeddings=np.zeros((0, 0)))


def _has_every_track(regions: Regions, *, of: Regions) -> bool:
    """Whether something is in the same place at the same time: mostly, and once in each track.

    Compression may add or lose a track of one crop, so such a one need not be met.
    """
    is_met = [
        ((iou(span, regions.spans) > 0) & (box_iou(box, regions.boxes) >= _SAME_PLACE)).any()
        for span, box in zip(of.spans, of.boxes, strict=True)
    ]
    _, tracks, crop_counts = np.unique(of.tracks, return_inverse=True, return_counts=True)
    met_counts = np.bincount(tracks, weights=is_met)
    return not is_met or bool(np.mean(is_met) > 0.5 and met_counts[crop_counts > 1].all())


def _motion(video: VideoFeatures) -> Floats:
    """The mean frame change in equal parts of a video. Its root keeps one cut from deciding."""
    change = video.change
    if len(change.times) < _MIN_STEPS or np.sqrt(change.whole).std() < _STILL:
        return np.zeros(_STEPS, np.float32)
    fine = np.linspace(0, video.duration, _STEPS * (1 + 2 * len(change.times) // _STEPS))
    signals = (np.interp(fine, change.times, np.sqrt(s)) for s in (change.whole, change.local))
    means = np.array([signal.reshape(_STEPS, -1).mean(axis=1) for signal in signals])
    return l2_normalise(l2_normalise(means - means.mean(axis=1, keepdims=True)).sum(axis=0))
