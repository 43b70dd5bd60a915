"""The grounder for a picture as the query. The trained ones know only how sentences match."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.models.grounder import Grounding, probability
from vidspan.models.similarity.grounder import candidates

USUAL_LIKENESS, LIKENESS_SPREAD = 0.55, 0.08  # of two unrelated pictures
# Logistic weights for a moment's best likeness, from `benchmarks/library_scores.py`.
_OFFSET, _SLOPE = -25.5, 29.7


class LikenessGrounder:
    layout = longest = encoders = None
    min_score = 0.01  # low, as a picture is also a way to ask for others like it

    def prepare(self, progress: Progress) -> None:
        """It is ready as it is."""

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        likeness = video.embeddings @ query.embedding
        relevance = (likeness - USUAL_LIKENESS) / LIKENESS_SPREAD
        spans, _ = candidates(video, relevance, 2 * count)
        clips = np.searchsorted(video.edges, spans)
        peaks = np.array([likeness[first:stop].max() for first, stop in clips], np.float64)
        best = np.argsort(-peaks, kind="stable")[:count]
        return Grounding(spans[best], probability(_OFFSET + _SLOPE * peaks[best]), relevance)
