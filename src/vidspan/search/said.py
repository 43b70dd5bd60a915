"""Moments by what is said in them: the same words, or the same meaning."""

from functools import cache

import numpy as np

from vidspan.core.spans import Floats
from vidspan.encoders import meaning
from vidspan.library import words
from vidspan.library.catalogue import Stream
from vidspan.library.holdings import Holdings
from vidspan.library.listening import lines_in
from vidspan.media.subtitles import Line
from vidspan.models.grounder import probability
from vidspan.search.candidate import Candidate, allowing_for_size, either
from vidspan.search.scope import Streams

# These two are conventions. Whoever searches for words that were said has found them.
_IN_ORDER, _IN_ANY_ORDER = 0.95, 0.7
# From `benchmarks/library_scores.py`: logistic weights for a line's similarity.
_OFFSET, _SLOPE = -7.0, 11.4
_SPARE = 10  # times as many lines are looked up, as an index ranks them only roughly
_LEAST_BY_MEANING = 0.3  # below this, a line that has the words is not said to mean the same


class Hearing:
    def __init__(self, holdings: Holdings, query: str) -> None:
        self._holdings, self._query = holdings, query
        self._embedding = meaning.meaning_encoder(holdings.store.progress).encode([query])[0]
        self._read = cache(self._lines_and_similarities)

    def candidates(self, scope: Streams, count: int) -> list[Candidate]:
        """The best `count` of each way of matching."""
        keys = {stream[:2]: key for key, stream in scope.streams.items()}
        by_words: dict[tuple[int, int], float] = {}
        ways = zip(words.expressions(self._query), (_IN_ORDER, _IN_ANY_ORDER), strict=True)
        for expression, score in ways:
            for content, name, line in self._holdings.catalogue.lines_matching(
                expression, keys, count
            ):
                by_words.setdefault((keys[content, name], line), score)
        hits = self._holdings.nearest(
            meaning.SOURCE, scope.streams, self._embedding, _SPARE * count
        )
        lines = dict.fromkeys([*by_words, *((hit.key, hit.place) for hit in hits[:count])])
        return [self._candidate(scope, *line, by_words.get(line, 0.0)) for line in lines]

    def _candidate(self, scope: Streams, key: int, number: int, by_words: float) -> Candidate:
        lines, similarities = self._read(scope.streams[key])
        chance = float(probability(_OFFSET + _SLOPE * similarities[number]))
        by_meaning = allowing_for_size(chance, scope.other_seconds)
        matched = ("words",) * bool(by_words)
        matched += ("meaning",) * (not by_words or by_meaning >= _LEAST_BY_MEANING)
        start, end, text = lines[number]
        return Candidate(scope.videos[key], start, end, either(by_words, by_meaning), matched, text)

    def _lines_and_similarities(self, stream: Stream) -> tuple[list[Line], Floats]:
        contents = self._holdings.read(stream)
        embeddings = contents.arrays["embeddings"].astype(np.float32)
        return lines_in(contents), embeddings @ self._embedding
