"""Takes each peak of similarity, with the footage round it that is more than half as high."""

from collections.abc import Iterator
from itertools import islice
from statistics import NormalDist

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models import signals
from vidspan.models.grounder import Grounder, Grounding


class SimilarityGrounder(Grounder):
    """The plain baseline. It has no fitted weight, so it works with any encoder."""

    min_score = 0.5

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        relevance = signals.relevance(video.embeddings, query)
        spans, peaks = best_moments(video, relevance, count)
        # Peaks are z-scores. One must beat every unrelated sentence, and rival the best peak.
        cdf = np.vectorize(NormalDist().cdf)
        scores = cdf(peaks) ** len(query.references) * 2 * cdf(peaks - peaks[0])
        return Grounding(spans=spans, scores=scores, saliency=relevance)


def best_moments(video: VideoFeatures, relevance: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` spans that do not overlap, best first, and their peaks of relevance."""
    odds = signals.edge_odds(video.embeddings, signals.cuts(video))
    curve = signals.smoothed(relevance, video.times, odds)
    found = np.array(list(islice(_peaks(curve), count)))
    return video.edges[found[:, 1:]], curve[found[:, 0]]


def _peaks(curve: Floats) -> Iterator[tuple[int, int, int]]:
    """Yields each peak's clip, and the [first, stop) range round it, from the highest down."""
    # The level of footage that does not match, even if most of the video does.
    background = np.median(curve[curve <= (curve.max() + curve.min()) / 2])
    is_free = np.ones(len(curve), bool)
    for peak in np.argsort(-curve, kind="stable").tolist():
        if not is_free[peak]:
            continue
        halfway = min((curve[peak] + background) / 2, curve[peak])
        bounds = np.r_[-1, np.flatnonzero(~is_free | (curve < halfway)), len(curve)]
        after = np.searchsorted(bounds, peak)
        first, stop = bounds[after - 1] + 1, bounds[after]
        is_free[first:stop] = False
        yield peak, first, stop
