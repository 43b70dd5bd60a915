"""Retrieves the lines of speech that have the query's words, or its meaning."""

from functools import cache, cached_property

import numpy as np

from vidspan.core.features import Line
from vidspan.core.probability import noisy_or
from vidspan.core.spans import Floats
from vidspan.core.words import WORD
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.streams.candidate import Candidate
from vidspan.streams.lines import meaning_score, unpack_lines
from vidspan.streams.retriever import Query, StreamIndex
from vidspan.streams.speech.sentences import follows
from vidspan.streams.speech.stream import SpeechStream
from vidspan.streams.speech.words import start_of, unpack_words

# Scores by convention: whoever searches for words that were said has found them.
_IN_ORDER, _IN_ANY_ORDER = 0.95, 0.7
_MIN_REACH_SECONDS, _SECONDS_PER_WORD = 3.5, 0.5  # of a phrase, either side of a break
_OVERSAMPLING = 10  # because the vector index ranks only approximately
_MIN_BY_MEANING = 0.3  # for a match by words to be tagged "meaning" too


class TranscriptRetriever:
    grounding_query = None

    def __init__(self, stream: SpeechStream, query: Query) -> None:
        self._query = query

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns the best `count` lines for each way of matching."""
        embedding, query = self._embedding, self._query.text

        @cache
        def read(key: int) -> tuple[list[Line], Floats]:
            data = index.read(key)
            return unpack_lines(data), data.arrays["embeddings"].astype(np.float32) @ embedding

        words_of = cache(lambda key: unpack_words(index.read(key)))
        phrases = index.with_words(query, count, "phrase")
        word_scores = dict.fromkeys(index.with_words(query, count, "any"), _IN_ANY_ORDER)
        word_scores |= dict.fromkeys(phrases, _IN_ORDER)
        for hit in index.nearest(embedding, _OVERSAMPLING * count)[:count]:
            word_scores.setdefault((hit.key, hit.position), 0.0)

        candidates = []
        for (key, number), by_words in word_scores.items():
            lines, cosines = read(key)
            by_meaning = meaning_score(cosines[number])
            matched = ("words",) * bool(by_words)
            matched += ("meaning",) * (not by_words or by_meaning >= _MIN_BY_MEANING)
            (start, end, text), score = lines[number], noisy_or(by_words, by_meaning)
            if by_words == _IN_ORDER:
                start = start_of(query, words_of(key), lines[number]) or start
            candidates.append(Candidate(index.videos[key], start, end, score, matched, text))
        reach = max(_MIN_REACH_SECONDS, _SECONDS_PER_WORD * len(WORD.findall(query)))
        for key, number in index.with_words(query, 2 * count, "across"):
            first, second = read(key)[0][number : number + 2]
            if (key, number + 1) not in phrases and follows(first, second):
                text = f"{first.text} {second.text}"
                known = start_of(query, words_of(key), Line(first.start, second.end, text))
                start = max(first.start, second.start - reach) if known is None else known
                span = start, min(second.end, second.start + reach)
                candidates.append(Candidate(index.videos[key], *span, _IN_ORDER, ("words",), text))
        return candidates

    @cached_property
    def _embedding(self) -> Floats:
        """The query's embedding. It is lazy, so videos without speech load no model."""
        encoder = sentence_encoder.load_sentence_encoder(self._query.progress)
        return np.asarray(encoder.encode([self._query.text])[0])
