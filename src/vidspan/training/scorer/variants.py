"""Edits labelled videos' features into the kinds of video that labels seldom cover.

A library has clips that match throughout, and recordings in which one thing happens all day.
"""

from collections.abc import Callable

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats
from vidspan.streams.joining import joined

_MAX_LOOPS, _MAX_LOOPED_SECONDS = 20, 1500.0
_MIN_EXCERPT_SECONDS = 3.0
_MIN_KEPT_SECONDS = 0.3  # of a moment, for it to count in an excerpt

Labelled = tuple[VideoFeatures, Floats]  # with its true moments
_Edit = Callable[[VideoFeatures, Floats, np.random.Generator], Labelled]


def variant(video: VideoFeatures, moments: Floats, generator: np.random.Generator) -> Labelled:
    edits: list[_Edit] = [_excerpt, _excerpt, _clip, _looped]
    return edits[generator.integers(len(edits))](video, moments, generator)


def _excerpt(video: VideoFeatures, moments: Floats, generator: np.random.Generator) -> Labelled:
    """If it misses the moments, it is a near miss."""
    shortest = min(_MIN_EXCERPT_SECONDS, video.duration)
    seconds = shortest * (video.duration / shortest) ** generator.uniform(0, 0.99)
    start = generator.uniform(0, video.duration - seconds)
    if len(moments) and generator.random() < 0.5:  # or short excerpts would seldom hold one
        middle = generator.uniform(*generator.choice(moments))
        start = np.clip(middle - generator.uniform(0, seconds), 0, video.duration - seconds)
    return _cut(video, moments, np.array([start, start + seconds]))


def _clip(video: VideoFeatures, moments: Floats, generator: np.random.Generator) -> Labelled:
    if not len(moments):
        return _excerpt(video, moments, generator)
    return _cut(video, moments, generator.choice(moments))


def _looped(video: VideoFeatures, moments: Floats, generator: np.random.Generator) -> Labelled:
    most = np.clip(_MAX_LOOPED_SECONDS // video.duration, 2, _MAX_LOOPS)
    count = int(generator.integers(2, most + 1))
    repeated = np.vstack([moments + number * video.duration for number in range(count)])
    return joined([video] * count), repeated


def _cut(video: VideoFeatures, moments: Floats, span: Floats) -> Labelled:
    part, start = video.during(span), video.edges[video.clips_during(span).start]
    kept = (moments - start).clip(0, part.duration)
    return part, kept[np.diff(kept)[:, 0] > _MIN_KEPT_SECONDS]
