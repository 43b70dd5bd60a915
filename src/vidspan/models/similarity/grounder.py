"""Grows a moment around the best-matching clip, scores it, and repeats on the rest."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats
from vidspan.models import signals
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.similarity.extent import Timeline, background, find_extent, typical_length

# Logistic weights for a candidate's features, from `benchmarks/fitting/calibrate.py`.
_CALIBRATION = np.array([-7.04, 1.34, -6.31, 4.9])
_SPARE_CANDIDATES = 10  # scoring reorders them a little


class SimilarityGrounder(Grounder):
    min_score = 0.4  # answers nearly nine in ten of the dev reels' queries

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        relevance = signals.relevance(video.embeddings, query)
        spans, features = candidates(video, relevance, count + _SPARE_CANDIDATES)
        odds = features @ _CALIBRATION
        best = np.argsort(-odds, kind="stable")[:count]
        return Grounding(spans[best], sigmoid(odds[best]), relevance)


def candidates(video: VideoFeatures, relevance: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` spans that do not overlap, (n, 2), and their scoring features, (n, 4).

    The features are 1, the span's peak of relevance, how far that is from the video's best peak
    towards its background, and the certainty of the span's ends.
    """
    odds = signals.edge_odds(video.embeddings, signals.cuts(video))
    timeline = Timeline(
        video.edges, odds, relevance, signals.smoothed(relevance, video.times, odds)
    )
    level, best = background(relevance), timeline.smoothed.max()
    found = np.array(list(islice(_extents(timeline, level), count)))
    spans, peaks, certainty = found[:, :2], found[:, 2], found[:, 3]
    gap = (best - peaks) / max(best - level, 1e-6)
    # Later spans are bounded by the first, which inflates their certainty.
    certainty = np.minimum(certainty, certainty[0])
    return spans, np.column_stack([np.ones(len(spans)), peaks, gap, certainty])


def _extents(timeline: Timeline, level: float) -> Iterator[tuple[float, float, float, float]]:
    """Yields start, end, peak and certainty. Each moment splits its part of the video in two."""
    typical = typical_length(timeline.edges[-1] - timeline.edges[0])
    parts = [(0.0, 0, len(timeline.relevance))]
    while parts:
        _, begin, end = heapq.heappop(parts)
        part = timeline.part(begin, end)
        first, stop, certainty = find_extent(part, level, typical)
        first, stop = begin + first, begin + stop
        yield timeline.edges[first], timeline.edges[stop], part.smoothed.max(), certainty
        for low, high in ((begin, first), (stop, end)):
            if low < high:
                heapq.heappush(parts, (-float(timeline.smoothed[low:high].max()), low, high))
