"""Named evidence for each proposal. A name starts with its group, which a fit can leave out.

Stored scorers depend on every line here: a change needs a new `VERSION`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats, pairwise_iou
from vidspan.models.auto.matches import HEIGHTS, Matches
from vidspan.models.auto.overlaps import best_iou
from vidspan.models.auto.step_curve import StepCurve

VERSION = 2
_MIN_SIDE_SECONDS = 2.0  # of the footage beside a span that it is compared with
_ON_EDGE_SECONDS = 0.3
_FLAT = 0.05  # added to a curve's spread, so that a flat curve's noise is not magnified

_Named = Iterator[tuple[str, Floats | float]]


class Reading(NamedTuple):
    """What a sentence suggests by itself."""

    log_length: float  # of its moment, in seconds
    absence: float  # the probability that it asks for a scene with nobody and nothing in it
    lack: float  # or for one in which something is missing, such as a worker's helmet

    @property
    def is_denial(self) -> bool:
        return self.absence + self.lack > 0.5

    @property
    def wants_absence(self) -> bool:
        return self.is_denial and self.absence > self.lack


def evidence_for(spans: Floats, matches: Matches, reading: Reading) -> dict[str, Floats]:
    """Each name has a value for each span. A video without crops has no `camera` evidence."""
    groups = {
        "similarity": _level(matches.similarity, spans),
        "contrast": _contrast(matches.relevance, spans),
        "shape": _shape(matches.smoothed, spans),
        "network": _network(matches, spans),
        "sentence": _sentence(reading, spans),
        "chance": _chance(matches),
        "camera": _camera(matches, reading, spans),
    }
    return {
        f"{group}.{name}": np.full(len(spans), values)
        for group, named in groups.items()
        for name, values in named
    }


def _level(curve: StepCurve, spans: Floats) -> _Named:
    mean = curve.mean(spans)
    yield "mean", mean
    yield "max", curve.max(spans)
    yield "mean_less_best", mean - curve.values.max()


def _contrast(curve: StepCurve, spans: Floats) -> _Named:
    """How a span stands out from its surroundings, and from its whole video."""
    yield from _level(curve, spans)
    mean, best, spread = curve.mean(spans), curve.values.max(), curve.values.std() + _FLAT
    yield "max_less_best", curve.max(spans) - best
    yield "min_less_best", curve.min(spans) - best
    yield "above_average", mean - curve.average
    yield "z_score", (mean - curve.average) / spread
    yield "best", best
    yield "average", curve.average
    yield "spread", spread

    (starts, ends), reach = spans.T, np.maximum(np.diff(spans)[:, 0] / 2, _MIN_SIDE_SECONDS)
    before = curve.mean(np.column_stack([starts - reach, starts]))
    after = curve.mean(np.column_stack([ends, ends + reach]))
    before[starts < _ON_EDGE_SECONDS] = curve.average
    after[ends > curve.edges[-1] - _ON_EDGE_SECONDS] = curve.average
    yield "above_both_sides", mean - np.maximum(before, after)
    yield "above_one_side", mean - np.minimum(before, after)
    yield from _shares(curve, spans)


def _shares(curve: StepCurve, spans: Floats) -> _Named:
    """Whether a span holds all that matches nearby. What recurs further off must not count."""
    weights = StepCurve(curve.edges, np.exp(3 * (curve.values - curve.values.max())))
    for seconds in (4, 20):
        yield f"share_within_{seconds}", weights.share(spans, reach=seconds)


def _shape(curve: StepCurve, spans: Floats) -> _Named:
    """Whether a span is one hill of the curve, on a scale from 0 at its median to 1 at its best."""
    rise = curve.values.max() - curve.median + _FLAT
    hills = StepCurve(curve.edges, np.maximum((curve.values - curve.median) / rise, -1))
    yield "rise", rise
    yield "max", (top := hills.max(spans))
    yield "mean", hills.mean(spans)
    yield "min", hills.min(spans)
    yield "has_best", (top == hills.values.max()).astype(float)
    (firsts, stops), padded = hills.steps(spans).T, np.pad(hills.values, 1)
    yield "beside", np.maximum(padded[firsts], padded[stops + 1])
    for height in HEIGHTS:
        runs = curve.best_runs(curve.level(height))
        yield f"is_run_at_{height}", best_iou(spans, runs)
        yield f"is_best_run_at_{height}", best_iou(spans, runs[:1])


def _network(matches: Matches, spans: Floats) -> _Named:
    yield from _contrast(matches.saliency, spans)
    overlaps, scores = pairwise_iou(spans, matches.network.spans), matches.network.scores
    yield "iou_with_first", overlaps[:, 0]
    yield "best_iou", overlaps.max(axis=1)
    yield "score_nearby", (overlaps * scores).max(axis=1)
    yield "score_here", (overlaps**3 * scores).max(axis=1)
    yield "first_score", scores[0]


def _sentence(reading: Reading, spans: Floats) -> _Named:
    surplus = np.log(np.diff(spans)[:, 0]) - reading.log_length
    yield "log_length", reading.log_length
    yield "longer", surplus
    yield "misfit", np.abs(surplus)


def _chance(matches: Matches) -> _Named:
    """How well this query matches other footage, which tells a broad query from a narrow one."""
    yield "mean", float(matches.query_chance.mean)
    yield "spread", float(matches.query_chance.spread)
    yield "typicality", float(matches.query_chance.typicality)


def _camera(matches: Matches, reading: Reading, spans: Floats) -> _Named:
    if (camera := matches.footage.camera) is None:
        return
    crops, best = camera.best_crop(matches.crops), matches.crops.max()
    busy = StepCurve(camera.crowd.edges, camera.crowd.values.clip(max=1))
    yield "is_still", 1.0
    yield from _level(crops, spans)
    yield "max_less_best", crops.max(spans) - best
    yield "best", best
    yield "best_less_frames", best - matches.relevance.values.max()
    yield from _shares(crops, spans)
    yield "crowd", camera.crowd.mean(spans)
    yield "busy", busy.mean(spans)
    yield "busy_overall", busy.average
    yield "is_event", best_iou(spans, camera.events)
    yield "is_track", best_iou(spans, camera.tracks)
    yield "is_lull", (is_lull := best_iou(spans, camera.lulls))
    yield "is_wanted_lull", reading.absence * is_lull
