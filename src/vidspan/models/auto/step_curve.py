"""A value that changes in steps over a video, and its statistics within spans."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidspan.core.spans import Floats, Indices, mean_over, runs

_TOUCH_SECONDS = 0.01  # a span that reaches no further into a step does not include it
_MIN_SIDE_SECONDS = 2.0  # of the footage beside a span that it is compared with
_ON_EDGE_SECONDS = 0.3

Named = Iterator[tuple[str, Floats | float]]  # evidence: a value for each span, or one for all


@dataclass(frozen=True, eq=False)
class StepCurve:
    edges: Floats  # (steps + 1,) seconds
    values: Floats  # (steps,)

    @cached_property
    def average(self) -> float:
        return float(np.average(self.values, weights=np.diff(self.edges)))

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))

    def mean(self, spans: Floats) -> Floats:
        return mean_over(spans, self.edges, self.values)

    def max(self, spans: Floats) -> Floats:
        return _range_max(self.values, self.steps(spans))

    def min(self, spans: Floats) -> Floats:
        return -_range_max(-self.values, self.steps(spans))

    def share(self, spans: Floats, reach: float) -> Floats:
        """Each span's part of the area under the curve, from `reach` seconds before it to after."""
        around = (spans + np.array([-reach, reach])).clip(self.edges[0], self.edges[-1])
        areas = [self.mean(each) * np.diff(each)[:, 0] for each in (spans, around)]
        return areas[0] / np.maximum(areas[1], 1e-6)

    def at_height(self, height: float) -> float:
        """The value that lies this share of the way from the median to the best."""
        return self.median + height * float(self.values.max() - self.median)

    def steps(self, spans: Floats) -> Indices:
        """The [first, stop) range of steps in each span, (spans, 2). None is empty."""
        inner = spans + np.array([_TOUCH_SECONDS, -_TOUCH_SECONDS])
        firsts, lasts = np.searchsorted(self.edges[1:-1], inner).T
        return np.column_stack([firsts, np.maximum(firsts, lasts) + 1])

    def best_runs(self, level: float, count: int | None = None) -> Floats:
        """The spans in which it stays at or above a level: those with the highest peaks."""
        found = runs(self.values >= level)
        best = (-_range_max(self.values, found)).argsort(kind="stable")[:count]
        return self.edges[found[best]]


def level(curve: StepCurve, spans: Floats) -> Named:
    mean = curve.mean(spans)
    yield "mean", mean
    yield "max", curve.max(spans)
    yield "mean_less_best", mean - curve.values.max()


def sides(curve: StepCurve, spans: Floats) -> tuple[Floats, Floats]:
    """The means just before and just after each span. At the curve's ends, its average."""
    (starts, ends), reach = spans.T, np.maximum(np.diff(spans)[:, 0] / 2, _MIN_SIDE_SECONDS)
    before = curve.mean(np.column_stack([starts - reach, starts]))
    after = curve.mean(np.column_stack([ends, ends + reach]))
    before[starts < _ON_EDGE_SECONDS] = curve.average
    after[ends > curve.edges[-1] - _ON_EDGE_SECONDS] = curve.average
    return before, after


def shares(curve: StepCurve, spans: Floats) -> Named:
    """Whether a span holds all that matches nearby. What recurs further off must not count."""
    weights = StepCurve(curve.edges, np.exp(3 * (curve.values - curve.values.max())))
    for seconds in (4, 20):
        yield f"share_within_{seconds}", weights.share(spans, reach=seconds)


def _range_max(values: Floats, ranges: Indices) -> Floats:
    """The maximum in each [first, stop) range."""
    # `reduceat` reduces between neighbouring indices, so every other result is of a gap.
    maxima: Floats = np.maximum.reduceat(np.concatenate([values, [0]]), ranges.ravel())[::2]
    return maxima
