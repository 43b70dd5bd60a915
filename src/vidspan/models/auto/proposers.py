"""Spans that may be a query's moments. Every proposer runs on all footage, and none scores."""

import math
from collections.abc import Iterator

import numpy as np

from vidspan.core.spans import Floats, Indices, as_spans, between, bridged, runs
from vidspan.models import signals
from vidspan.models.auto.footage import DROPOUT_SECONDS
from vidspan.models.auto.matches import Matches
from vidspan.models.auto.reading import COUNTS
from vidspan.models.auto.step_curve import StepCurve
from vidspan.models.grounder import NO_TRACK

# These set how much is proposed, and decide no score.
_STRETCH_SECONDS = 300.0
_PLACES_PER_STRETCH = 5
_LEVELS = (0.3, 0.5, 0.7, 0.8, 0.88, 0.93, 0.97)  # quantiles of a curve
_HEIGHTS = (0.25, 0.5, 0.75)  # from a curve's median to its best
_MIN_SECONDS = 0.2


def place_count(duration: float) -> int:
    """How many places each proposer offers. A page's size must not change what is proposed."""
    return _PLACES_PER_STRETCH * math.ceil(duration / _STRETCH_SECONDS)


def propose(matches: Matches, by_network: Floats) -> tuple[Floats, Indices]:
    """Returns spans in order of their starts, (spans, 2), and each one's track."""
    duration = matches.footage.duration
    count = place_count(duration)
    proposals = [
        by_network,
        *_runs_of_similarity(matches, count),
        _best_frames(matches, count),
        _best_shots(matches, count),
        *_camera_events(matches, count),
    ]
    scenes = np.vstack(proposals).round(6).clip(0, duration)
    scenes = scenes[np.diff(scenes)[:, 0] >= _MIN_SECONDS]
    scenes = np.unique(np.vstack([scenes, [[0.0, duration]]]), axis=0)
    things, numbers = propose_tracks(matches)
    spans, tracks = np.vstack([scenes, things]), np.append([NO_TRACK] * len(scenes), numbers)
    order = np.argsort(spans[:, 0], kind="stable")
    return spans[order], tracks[order]


def propose_tracks(matches: Matches) -> tuple[Floats, Indices]:
    if (camera := matches.footage.camera) is None:
        return as_spans([]), np.zeros(0, np.intp)
    return camera.tracks.round(6).clip(0, matches.footage.duration), camera.numbers


def _runs_of_similarity(matches: Matches, count: int) -> Iterator[Floats]:
    video, edge_odds = matches.video, matches.footage.edge_odds
    smoothed = signals.smoothed(matches.similarity.values, video.times, edge_odds)
    for curve in (matches.relevance, StepCurve(video.edges, smoothed)):
        # Heights find a rare match in a long video too, which quantiles do not.
        for level in (*np.quantile(curve.values, _LEVELS), *map(curve.at_height, _HEIGHTS)):
            yield curve.best_runs(level, count)


def _best_frames(matches: Matches, count: int) -> Floats:
    best = np.argsort(-matches.relevance.values, kind="stable")[:count]
    return between(matches.video.edges)[best]


def _best_shots(matches: Matches, count: int) -> Floats:
    shots = matches.footage.shots
    return shots[np.argsort(-matches.relevance.mean(shots), kind="stable")[: 2 * count]]


def _camera_events(matches: Matches, count: int) -> Iterator[Floats]:
    yield matches.footage.lulls
    if camera := matches.footage.camera:
        yield camera.events
        yield from (camera.visits(matches.reading.subject, n) for n in (None, *COUNTS))
        yield camera.regions.spans[np.argsort(-matches.crops, kind="stable")[:count]]
        best = camera.best_crop(matches.crops)
        for level in np.quantile(matches.crops, _LEVELS[1::2]):
            is_high = (best.values >= level) & (camera.crowd.values > 0)
            yield bridged(best.edges[runs(is_high)], DROPOUT_SECONDS)
