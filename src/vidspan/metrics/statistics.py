"""Statistics of a set of queries, computed for many resamples at once.

Each is called with weights of shape (resamples, queries): how often each query was drawn. It gives
a value from 0 to 1 for each resample, or NaN where that holds no query that it needs.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats

Mask = NDArray[np.bool_]

_CALIBRATION_BINS = 10


class Statistic(Protocol):
    @property
    def counted(self) -> Mask:
        """The queries that it is computed from."""

    def __call__(self, weights: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Share:
    """The share of the counted queries for which a condition holds."""

    condition: Mask
    counted: Mask

    def __call__(self, weights: Floats) -> Floats:
        return _divide(weights @ (self.condition & self.counted), weights @ self.counted)


@dataclass(frozen=True, eq=False)
class F1:
    """Micro-averaged F1, from each query's numbers of right, listed and true items."""

    right: Floats
    listed: Floats
    true: Floats

    @property
    def counted(self) -> Mask:
        return np.ones(len(self.true), dtype=bool)

    def __call__(self, weights: Floats) -> Floats:
        return _divide(2 * (weights @ self.right), weights @ (self.listed + self.true))


@dataclass(frozen=True, eq=False)
class Auroc:
    """The chance that a positive query scores above a negative one. A tie counts as half."""

    scores: Floats
    is_positive: Mask

    @property
    def counted(self) -> Mask:
        return np.ones(len(self.scores), dtype=bool)

    def __call__(self, weights: Floats) -> Floats:
        order = np.argsort(self.scores)
        positives = order[self.is_positive[order]]
        negatives = order[~self.is_positive[order]]
        lower = np.searchsorted(self.scores[negatives], self.scores[positives], side="left")
        not_higher = np.searchsorted(self.scores[negatives], self.scores[positives], side="right")

        # Column n is the weight of the n lowest negatives.
        cumulative = np.zeros((len(weights), len(negatives) + 1))
        cumulative[:, 1:] = weights[:, negatives].cumsum(axis=1)
        beaten = (cumulative[:, lower] + cumulative[:, not_higher]) / 2
        wins = (weights[:, positives] * beaten).sum(axis=1)
        pairs = weights[:, positives].sum(axis=1) * cumulative[:, -1]
        return _divide(wins, pairs)


@dataclass(frozen=True, eq=False)
class CalibrationError:
    """Expected calibration error: the gap between mean score and share right, in equal bins."""

    scores: Floats  # from 0 to 1, where counted
    is_right: Mask
    counted: Mask

    def __call__(self, weights: Floats) -> Floats:
        scores = self.scores[self.counted]
        gaps = scores - self.is_right[self.counted]
        bins = np.minimum(np.floor(scores * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)
        is_in_bin = bins[:, None] == np.arange(_CALIBRATION_BINS)
        gap_by_bin = weights[:, self.counted] @ (gaps[:, None] * is_in_bin)
        return _divide(np.abs(gap_by_bin).sum(axis=1), weights @ self.counted)


def _divide(numerators: Floats, denominators: Floats) -> Floats:
    undefined = np.full(len(numerators), np.nan)
    quotients: Floats = np.divide(numerators, denominators, out=undefined, where=denominators > 0)
    return quotients
