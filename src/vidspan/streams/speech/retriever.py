"""Retrieves the lines of speech that have the query's words, or its meaning."""

from functools import cache, cached_property

import numpy as np

from vidspan.core.features import Line
from vidspan.core.probability import adjust_for_size, noisy_or, sigmoid
from vidspan.core.spans import Floats
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.streams.retriever import Candidate, Query, StreamIndex
from vidspan.streams.speech.stream import SpeechStream
from vidspan.streams.speech.transcript import unpack_lines

# Scores by convention: whoever searches for words that were said has found them.
_IN_ORDER, _IN_ANY_ORDER = 0.95, 0.7
# Logistic weights for a line's cosine similarity, from `benchmarks/library_scores.py`.
_OFFSET, _SLOPE = -7.0, 11.4
_OVERSAMPLING = 10  # because the vector index ranks only approximately
_MIN_BY_MEANING = 0.3  # for a match by words to be tagged "meaning" too


class TranscriptRetriever:
    grounding_query = None

    def __init__(self, stream: SpeechStream, query: Query) -> None:
        self._query = query

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns the best `count` lines for each way of matching."""
        embedding = self._embedding

        @cache
        def read(key: int) -> tuple[list[Line], Floats]:
            data = index.read(key)
            return unpack_lines(data), data.arrays["embeddings"].astype(np.float32) @ embedding

        word_scores: dict[tuple[int, int], float] = {}
        for in_order, score in ((True, _IN_ORDER), (False, _IN_ANY_ORDER)):
            for line in index.with_words(self._query.text, count, in_order=in_order):
                word_scores.setdefault(line, score)
        for hit in index.nearest(embedding, _OVERSAMPLING * count)[:count]:
            word_scores.setdefault((hit.key, hit.position), 0.0)

        candidates = []
        for (key, number), by_words in word_scores.items():
            lines, cosines = read(key)
            probability = float(sigmoid(_OFFSET + _SLOPE * cosines[number]))
            by_meaning = adjust_for_size(probability, index.other_seconds)
            matched = ("words",) * bool(by_words)
            matched += ("meaning",) * (not by_words or by_meaning >= _MIN_BY_MEANING)
            (start, end, text), score = lines[number], noisy_or(by_words, by_meaning)
            candidates.append(Candidate(index.videos[key], start, end, score, matched, text))
        return candidates

    @cached_property
    def _embedding(self) -> Floats:
        """The query's embedding. It is lazy, so videos without speech load no model."""
        encoder = sentence_encoder.load_sentence_encoder(self._query.progress)
        return np.asarray(encoder.encode([self._query.text])[0])
