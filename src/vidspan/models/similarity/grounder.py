"""Takes the best-matching clip, grows a moment round it, scores it, and goes on to the next."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models.grounder import Grounding
from vidspan.models.similarity import signals
from vidspan.models.similarity.extent import Timeline, background, find_extent

# Logistic weights for a candidate's cues, from `benchmarks/calibrate.py`.
_CALIBRATION = np.array([-4.0, 1.0, -1.0, 2.0, 0.0])
_SPARE_CANDIDATES = 10  # scoring reorders them a little


class SimilarityGrounder:
    min_score = 0.3

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        relevance = signals.relevance(video, query)
        spans, cues = candidates(video, relevance, count + _SPARE_CANDIDATES)
        odds = cues @ _CALIBRATION
        best = np.argsort(-odds, kind="stable")[:count]
        return Grounding(spans[best], (1 + np.tanh(odds[best] / 2)) / 2, relevance)


def candidates(video: VideoFeatures, relevance: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` spans that do not overlap, (n, 2), and the cues to their scores, (n, cues)."""
    timeline = Timeline(video.edges, signals.edge_odds(video), relevance)
    spans, cues = [], []
    for first, stop, certainty in islice(_extents(timeline), count):
        inside = relevance[first:stop]
        mean = np.average(inside, weights=np.diff(video.edges[first : stop + 1]))
        spans.append(video.edges[[first, stop]])
        cues.append([1.0, mean, relevance.max() - inside.max(), certainty, inside.max()])
    return np.array(spans), np.array(cues)


def _extents(timeline: Timeline) -> Iterator[tuple[int, int, float]]:
    """Each moment splits what is left of the video in two; the best peak of any part is next."""
    level = background(timeline.relevance)
    parts = [(0.0, 0, len(timeline.relevance))]
    while parts:
        _, begin, end = heapq.heappop(parts)
        part = timeline.part(begin, end)
        extent = find_extent(part, int(part.relevance.argmax()), level)
        first, stop = begin + extent.first, begin + extent.stop
        yield first, stop, extent.certainty
        for low, high in ((begin, first), (stop, end)):
            if low < high:
                heapq.heappush(parts, (-float(timeline.relevance[low:high].max()), low, high))
