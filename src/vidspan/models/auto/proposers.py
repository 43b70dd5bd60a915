"""Spans that may be a query's moments. Every proposer runs on all footage, and none scores."""

import math
from collections.abc import Iterator

import numpy as np

from vidspan.core.spans import Floats, between, runs
from vidspan.models.auto.footage import bridged
from vidspan.models.auto.matches import HEIGHTS, Matches

# These set how much is proposed, and decide no score.
_STRETCH_SECONDS = 300.0
_PLACES_PER_STRETCH = 5
_LEVELS = (0.3, 0.5, 0.7, 0.8, 0.88, 0.93, 0.97)  # quantiles of a curve
_MIN_SECONDS = 0.2


def place_count(duration: float) -> int:
    """How many places each proposer offers. A page's size must not change what is proposed."""
    return _PLACES_PER_STRETCH * math.ceil(duration / _STRETCH_SECONDS)


def propose(matches: Matches) -> Floats:
    """Returns distinct spans in order of their starts, (spans, 2)."""
    duration = matches.footage.duration
    count = place_count(duration)
    proposals = [
        matches.network.spans,
        *_runs_of_similarity(matches, count),
        _best_frames(matches, count),
        _best_shots(matches, count),
        *_camera_events(matches, count),
    ]
    spans = np.vstack(proposals).round(6).clip(0, duration)
    spans = spans[np.diff(spans)[:, 0] >= _MIN_SECONDS]
    return np.unique(np.vstack([spans, [[0.0, duration]]]), axis=0)


def _runs_of_similarity(matches: Matches, count: int) -> Iterator[Floats]:
    for curve in (matches.relevance, matches.smoothed):
        # Heights find a rare match in a long video too, which quantiles do not.
        for level in (*np.quantile(curve.values, _LEVELS), *map(curve.level, HEIGHTS)):
            yield curve.best_runs(level, count)


def _best_frames(matches: Matches, count: int) -> Floats:
    best = np.argsort(-matches.relevance.values, kind="stable")[:count]
    return between(matches.video.edges)[best]


def _best_shots(matches: Matches, count: int) -> Floats:
    shots = matches.footage.shots
    return shots[np.argsort(-matches.relevance.mean(shots), kind="stable")[: 2 * count]]


def _camera_events(matches: Matches, count: int) -> Iterator[Floats]:
    if camera := matches.footage.camera:
        yield from (camera.tracks, camera.events, camera.lulls)
        yield camera.regions.spans[np.argsort(-matches.crops, kind="stable")[:count]]
        best = camera.best_crop(matches.crops)
        for level in np.quantile(matches.crops, _LEVELS[1::2]):
            yield bridged(best.edges[runs((best.values >= level) & (camera.crowd.values > 0))])
