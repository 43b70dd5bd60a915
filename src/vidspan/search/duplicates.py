"""Detects moments that are the same footage, such as a master and its proxy."""

from collections.abc import Iterable, Iterator

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import Floats
from vidspan.streams.retriever import Candidate

_SIMILAR, _IDENTICAL = 0.9, 0.99  # cosine similarities of mean embeddings
_SAME_MOTION = 0.8  # a correlation
_STEP_SECONDS = 0.25
_MIN_STEPS = 8  # shorter signals correlate by chance
_STILL = 1e-3  # the standard deviation of frame change in static footage


def drop_duplicates(moments: Iterable[Candidate]) -> Iterator[Candidate]:
    kept: list[Candidate] = []
    for moment in moments:
        if not any(is_duplicate(moment, better) for better in kept):
            kept.append(moment)
            yield moment


def is_duplicate(one: Candidate, other: Candidate) -> bool:
    """Moments of one video are duplicates only if they overlap, as events may repeat."""
    if one.video.content == other.video.content:
        return one.overlap(other) > 0.2 * min(one.end - one.start, other.end - other.start)
    if one.features and other.features:
        return is_same_footage(one.features, other.features)
    # Two episodes can open with the same line, but a proxy is also as long as its master.
    is_as_long = abs(one.video.duration - other.video.duration) < 2 * _STEP_SECONDS
    quote, is_in_step = one.said or one.written, abs(one.start - other.start) < 0.05
    return bool(quote) and quote == (other.said or other.written) and is_in_step and is_as_long


def is_same_footage(one: VideoFeatures, other: VideoFeatures) -> bool:
    """Compares embeddings, then motion: two events at one fixed camera look alike too."""
    cosine = l2_normalise(one.embeddings.sum(axis=0)) @ l2_normalise(other.embeddings.sum(axis=0))
    if cosine < _SIMILAR:
        return False
    short, long = sorted(map(_motion, (one, other)), key=len)
    if len(short) < _MIN_STEPS or min(short.std(), long.std()) < _STILL:
        return bool(cosine >= _IDENTICAL and abs(one.duration - other.duration) < _STEP_SECONDS)
    return _best_correlation(short, long) >= _SAME_MOTION


def _motion(footage: VideoFeatures) -> Floats:
    """Resamples frame change evenly, without the cuts that every moment has at its ends."""
    times = np.arange(2 * _STEP_SECONDS, footage.duration - _STEP_SECONDS, _STEP_SECONDS)
    change = footage.change
    return np.interp(times, change.times, change.whole) if len(change.times) else times[:0]


def _best_correlation(short: Floats, long: Floats) -> float:
    """Correlates the middle of the shorter signal with each window of the longer."""
    trim = max(min(len(short) // 6, (len(short) - _MIN_STEPS) // 2), (len(short) - 240) // 2)
    middle = np.sqrt(short[trim : len(short) - trim])  # the root keeps one cut from deciding
    parts = np.lib.stride_tricks.sliding_window_view(np.sqrt(long), len(middle))
    centred = l2_normalise(parts - parts.mean(axis=1, keepdims=True))
    return float((centred @ l2_normalise(middle - middle.mean())).max())
