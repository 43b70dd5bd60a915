"""How well images match a query, on a scale that the methods for one scene share."""

from dataclasses import astuple, dataclass

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats
from vidspan.models.embedding_stats import EmbeddingStats

UNIT = 0.02  # of cosine similarity; about a query's spread within one video
_MAX_COVERAGE = 1 / 3  # few of the captions that the odds are fitted on have more


def relevance(images: Floats, query: QueryFeatures, stats: EmbeddingStats) -> Floats:
    """The cosine similarity above both the image's and the query's chance level, in `UNIT`s."""
    chance = stats.frame_bias(images) + stats.sentence_bias(query.embedding)
    return np.asarray(images @ query.embedding - chance, np.float64) / UNIT


@dataclass(frozen=True)
class MatchOdds:
    """A logistic model of whether footage shows what a query describes."""

    offset: float
    per_relevance: float
    per_shortfall: float  # from the best match in the video
    per_coverage: float = 0.0  # of the query by claims, which rivals have tested

    def __call__(self, relevances: Floats, best: float, coverage: float = 0.0) -> Floats:
        return sigmoid(match_terms(relevances, best, coverage) @ astuple(self))


def match_terms(relevances: Floats, best: float, coverage: float) -> Floats:
    # Two occurrences of one thing differ by about a unit, so only a greater shortfall counts.
    shortfall = np.minimum(relevances - best + 1, 0)
    coverage = min(coverage, _MAX_COVERAGE)
    return np.column_stack(np.broadcast_arrays(1.0, relevances, shortfall, coverage))
