"""What a temporal head reads of a query, which its settings decide."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.models.temporal_head import words
from vidspan.models.temporal_head.pyramid import FeaturePyramid


class QueryInputs(NamedTuple):
    features: Floats  # (finest steps, features): `query_features`, then each word's match
    # (1 + words, features): the sentence and its words. A row holds the sentence's embedding, or
    # one zero if that is not read, and then a word's features.
    text: Floats
    has_embeddings: bool


@dataclass(frozen=True)
class QueryReader:
    embeddings: bool = False
    words: int = 0  # slots
    encoder: ModelRef | None = None  # of the words
    word_choice: str = "likeness"

    def encoded(self, query: QueryFeatures) -> QueryFeatures:
        """Adds the words' embeddings, if they are read."""
        if not (self.words and self.encoder):
            return query
        return words.with_words(query, self.encoder, self.words, self.word_choice)

    def inputs(self, pyramid: FeaturePyramid, query: QueryFeatures) -> QueryInputs:
        features = pyramid.query_features(query)
        text = query.embedding[None] if self.embeddings else np.zeros((1, 1), np.float32)
        if self.words:
            frames = pyramid.steps.embeddings
            matches, tokens = words.word_features(frames, query, pyramid.stats, self.words)
            features, text = np.hstack([features, matches]), np.pad(text, ((0, self.words), (0, 0)))
            text = np.hstack([text, np.pad(tokens, ((1, 0), (0, 0)))])
        return QueryInputs(features, text, self.embeddings)
