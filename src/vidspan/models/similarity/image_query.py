"""The grounder for image queries, as the trained ones handle only text."""

import numpy as np

from vidspan.core.features import CHANCE_COSINE, CHANCE_COSINE_STD, QueryFeatures, VideoFeatures
from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.similarity.grounder import candidates

# Logistic weights for a moment's best cosine, from `benchmarks/fitting/library_scores.py`.
_OFFSET, _SLOPE = -25.5, 29.7
_ALIKE_DEVIATIONS = 1.5  # above chance, from which an image counts for a picture


class ImageQueryGrounder(Grounder):
    min_score = 0.01  # low, as an image query also asks for similar images

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        cosine = video.embeddings @ query.embedding
        relevance = (cosine - CHANCE_COSINE) / CHANCE_COSINE_STD
        spans, _ = candidates(video, relevance, 2 * count)
        clips = np.searchsorted(video.edges, spans)
        peaks = np.array([cosine[first:stop].max() for first, stop in clips], np.float64)
        best = np.argsort(-peaks, kind="stable")[:count]
        return Grounding(spans[best], sigmoid(_OFFSET + _SLOPE * peaks[best]), relevance)


def likeness(cosines: Floats) -> Floats:
    """The log-odds that an image adds for resembling a picture, if only as a thing of its kind."""
    deviations = (cosines - CHANCE_COSINE) / CHANCE_COSINE_STD
    return 2 * np.arcsinh(deviations - _ALIKE_DEVIATIONS)  # so no picture outweighs the sentence
