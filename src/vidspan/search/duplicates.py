"""Telling when two moments are the same footage, as in a master and its proxy."""

import numpy as np

from vidspan.core.features import VideoFeatures, unit_length
from vidspan.core.spans import Floats
from vidspan.search.candidate import Candidate

_ALIKE, _IDENTICAL = 0.9, 0.99  # similarities of mean embeddings
_SAME_MOTION = 0.8  # a correlation
_STEP_SECONDS = 0.25
_FEWEST_STEPS = 8  # with less in common, motions agree by chance
_STILL = 1e-3  # the spread of change in a picture that does not move


def is_duplicate(one: Candidate, other: Candidate) -> bool:
    """What happens twice in one video is two moments, however alike they are."""
    if one.video.file.content == other.video.file.content:
        return one.overlap(other) > 0.2 * min(own.end - own.start for own in (one, other))
    if one.footage and other.footage:
        return is_same_footage(one.footage, other.footage)
    return one.said is not None and one.said == other.said and abs(one.start - other.start) < 0.05


def is_same_footage(one: VideoFeatures, other: VideoFeatures) -> bool:
    """Two events before one fixed camera look alike too, but they do not move alike."""
    likeness = unit_length(one.embeddings.sum(axis=0)) @ unit_length(other.embeddings.sum(axis=0))
    if likeness < _ALIKE:
        return False
    short, long = sorted(map(_motion, (one, other)), key=len)
    if len(short) < _FEWEST_STEPS or min(short.std(), long.std()) < _STILL:
        return bool(likeness >= _IDENTICAL and abs(one.duration - other.duration) < _STEP_SECONDS)
    return _best_correlation(short, long) >= _SAME_MOTION


def _motion(footage: VideoFeatures) -> Floats:
    """Evenly spaced, and without the cuts at its ends, which every moment has."""
    times = np.arange(2 * _STEP_SECONDS, footage.duration - _STEP_SECONDS, _STEP_SECONDS)
    change = footage.change
    return np.interp(times, change.times, change.whole) if len(change.times) else times[:0]


def _best_correlation(short: Floats, long: Floats) -> float:
    """Of the middle of the shorter with any part of the longer."""
    trim = max(min(len(short) // 6, (len(short) - _FEWEST_STEPS) // 2), (len(short) - 240) // 2)
    middle = np.sqrt(short[trim : len(short) - trim])  # the root keeps one cut from deciding
    parts = np.lib.stride_tricks.sliding_window_view(np.sqrt(long), len(middle))
    centred = unit_length(parts - parts.mean(axis=1, keepdims=True))
    return float((centred @ unit_length(middle - middle.mean())).max())
