"""Moments within one scene or topic, where every frame matches the query a little.

Where the matching frames stand clear of the rest, each run of them is a moment. Otherwise every
span gets a probability, and the answer is the span with the best expected IoU.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats, Indices, iou, pairwise_iou, runs, window_starts
from vidspan.models.auto.timeline import Timeline
from vidspan.models.auto.words import Order, parse

# In units of `evidence.relevance`.
_MIN_SEPARATION, _NOISE = 2.0, 0.25
_CLEAR = 3.0  # the separation of matching steps from the others, over the sum of their spreads
_FLAT = 0.2  # a range so small tells no step from another
# A video fits throughout if it stays above a level and within a range. A short one may by chance.
_FITS, _FITS_WITHIN = 5.0, 1.0
_INDIVISIBLE_SECONDS = 4.0  # such a video has too few frames to guess at a part of it
_SHORT_SECONDS, _SHORT_CERTAINTY = 60.0, 0.6

_WINDOW, _MAX_WINDOWS = 144, 12  # steps; some five minutes
_DRAWS = 200
_TYPICAL_SECONDS, _TYPICAL_SHARE = 10.0, 1 / 3  # a moment's length; the share is of a short video
# Log-odds of a span.
_PER_LOG_LENGTH, _PER_UNUSUAL_LENGTH = -0.6, -2.0
_PER_SUM, _PER_Z_SCORE, _PER_PEAK = 0.6, 0.5, 1.5
_AT_START, _AT_END = 2.0, 1.0
_PER_ORDER = 0.6


class Span(NamedTuple):
    start: float
    end: float
    relevance: float
    certainty: float  # that it has an IoU of 0.5 or more, if the query matches here at all


def find_spans(
    timeline: Timeline, relevance: Floats, query: QueryFeatures, count: int
) -> list[Span]:
    """Returns at least one span. Those from a long video's different windows may overlap."""
    edges, seconds = timeline.edges, timeline.seconds
    if (is_match := _clear_matches(relevance)) is not None:
        return [Span(edges[a], edges[b], relevance[a:b].max(), 1.0) for a, b in runs(is_match)]
    if certainty := _uniformity(relevance, seconds):
        return [Span(edges[0], edges[-1], relevance.max(), certainty)]
    starts = window_starts(len(relevance), _WINDOW)
    best = sorted(starts, key=lambda first: -relevance[first : first + _WINDOW].max())
    windows = best[: max(_MAX_WINDOWS, count // 4)]
    return [s for first in windows for s in _likely_spans(timeline, relevance, first, query, count)]


def _uniformity(relevance: Floats, seconds: Floats) -> float:
    """The certainty that the query fits all steps alike."""
    low, high = np.quantile(relevance, [0.05, 0.95], weights=seconds, method="inverted_cdf")
    if np.ptp(relevance) < _FLAT or seconds.sum() < _INDIVISIBLE_SECONDS:
        return 1.0
    if low < _FITS or high - low > _FITS_WITHIN:
        return 0.0
    # In a still shorter video, even a moment of typical length is half of it.
    return _SHORT_CERTAINTY if 2 * _TYPICAL_SECONDS < seconds.sum() < _SHORT_SECONDS else 1.0


def _clear_matches(relevance: Floats) -> NDArray[np.bool_] | None:
    """Marks the matching steps if they form a class of their own."""
    is_high = relevance > (relevance.max() + np.quantile(relevance, 0.1, method="lower")) / 2
    if not is_high.any():
        return None
    high, low = relevance[is_high], relevance[~is_high]
    separation = high.mean() - low.mean()
    is_clear = separation >= max(_CLEAR * (high.std() + low.std() + _NOISE), _MIN_SEPARATION)
    return is_high if is_clear else None


def _likely_spans(
    timeline: Timeline, relevance: Floats, first: int, query: QueryFeatures, count: int
) -> Iterator[Span]:
    """Yields disjoint spans of one window, each the best guess if those before are wrong."""
    steps = relevance[first : first + _WINDOW]
    firsts, stops = np.triu_indices(len(steps) + 1, 1)
    spans = timeline.edges[first + np.column_stack([firsts, stops])]
    edges, typical = timeline.edges[first : first + len(steps) + 1], _typical_length(timeline)
    odds = _evidence(edges, steps, firsts, stops, typical)
    odds += timeline.edge_odds[first + firsts] + timeline.edge_odds[first + stops]
    odds += _prior(spans, timeline, parse(query.text).order)
    lengths = np.diff(spans)[:, 0]
    if (fits := lengths.clip(*query.lengths) == lengths).any():
        odds[~fits] = -np.inf
    mass = np.exp(odds - odds.max())
    mass /= mass.sum()
    is_free = np.ones(len(spans), bool)
    for _ in range(count):
        if (totals := np.cumsum(mass * is_free))[-1] < 1e-9:
            return
        evenly = (np.arange(_DRAWS) + 0.5) / _DRAWS * totals[-1]
        drawn, times = np.unique(np.searchsorted(totals, evenly), return_counts=True)
        best = spans[drawn[(pairwise_iou(spans[drawn], spans[drawn]) @ times).argmax()]]
        start, end = timeline.snapped(best)
        yield Span(start, end, steps.max(), mass @ (iou(best, spans) >= 0.5))
        is_free &= (spans[:, 1] <= best[0]) | (spans[:, 0] >= best[1])


def _typical_length(timeline: Timeline) -> float:
    return float(min(_TYPICAL_SECONDS, _TYPICAL_SHARE * timeline.seconds.sum()))


def _evidence(
    edges: Floats, relevance: Floats, firsts: Indices, stops: Indices, typical: float
) -> Floats:
    """Each span's log-odds from what it adds to its video."""
    seconds = np.diff(edges)
    centred = relevance - np.average(relevance, weights=seconds)
    spread = max(np.sqrt(np.average(centred**2, weights=seconds)), _NOISE)
    totals, lengths = np.append(0.0, np.cumsum(centred * seconds)), edges[stops] - edges[firsts]
    means = (totals[stops] - totals[firsts]) / lengths
    later = np.where(np.tri(len(centred), dtype=bool).T, centred, -np.inf)
    peaks = np.maximum.accumulate(later, axis=1)[firsts, stops - 1]
    # The root, as neighbouring frames are far from independent witnesses.
    weights = _PER_SUM * np.sqrt(lengths / typical) + _PER_Z_SCORE / spread
    return np.asarray(weights * means + _PER_PEAK * peaks)


def _prior(spans: Floats, timeline: Timeline, order: Order | None) -> Floats:
    (start, end), lengths = timeline.edges[[0, -1]], spans[:, 1] - spans[:, 0]
    log_lengths = np.log(lengths / _typical_length(timeline))
    odds = _PER_LOG_LENGTH * log_lengths + _PER_UNUSUAL_LENGTH * np.log1p(log_lengths**2 / 2)
    odds += _AT_START * (spans[:, 0] == start) + _AT_END * (spans[:, 1] == end)
    if order:
        place = (spans[:, 0] - start) / np.maximum(end - start - lengths, 1e-3)  # from 0 to 1
        fit = {
            "first": 4 * np.exp(-10 * place),
            "later": np.minimum(4 * place, 1),
            "last": 4 * np.exp(10 * (place - 1)),
        }
        odds += _PER_ORDER * np.log(0.15 + fit[order])
    return np.asarray(odds)
