"""Retrieves the stretches of time in which the screen shows the query's words, or its meaning."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from vidspan.core.features import Line
from vidspan.core.spans import Floats, Indices
from vidspan.encoders.sentence import encoder as sentence_encoder
from vidspan.streams.candidate import Candidate, Video
from vidspan.streams.lines import meaning_score, unpack_lines
from vidspan.streams.retriever import Query, StreamIndex
from vidspan.streams.written.matching import Likeness, Phrase, gist, tokens
from vidspan.streams.written.stream import WrittenStream

# Scores by convention, as for speech. A match by meaning ranks below any by words.
_SCORES = {Likeness.EXACT: 0.95, Likeness.MISREAD: 0.8, Likeness.OTHER_NUMBER: 0.6}
_IN_ANY_ORDER, _MAX_BY_MEANING, _MIN_SCORE = 0.7, 0.69, 0.5
_BESIDE_EXACT = 0.3  # for one digit's difference, when the very number is shown somewhere
_LOGO_SHARE, _LOGO_DISCOUNT = 0.6, 0.9  # for text that is shown for this much of its video
_MAX_GAP_SECONDS = 3.0  # blurred text is often misread or lost for a look or two
_MIN_SENTENCE_WORDS, _MIN_KEYWORD_LETTERS = 3, 4
_OVERSAMPLING = 10


class _Found(NamedTuple):
    line: Line  # with the text to quote
    score: float
    label: str = "written"


class WrittenRetriever:
    grounding_query = None

    def __init__(self, stream: WrittenStream, query: Query) -> None:
        self._query, self._phrase = query, Phrase(query.text)

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        if not self._phrase.letters:
            return []

        @cache
        def read(key: int) -> tuple[list[Line], Indices]:
            data = index.read(key)
            return unpack_lines(data), data.arrays["gists"]

        found, find_in = defaultdict[int, list[_Found]](list), cache(self._phrase.find_in)
        passages = [(key, read(key)[0][n]) for key, n in index.containing(self._phrase.parts)]
        matches = [(key, line, match) for key, line in passages if (match := find_in(line.text))]
        is_shown = any(match.likeness is Likeness.EXACT for *_, match in matches)
        scores = _SCORES | ({Likeness.OTHER_NUMBER: _BESIDE_EXACT} if is_shown else {})
        for key, line, (likeness, first, last) in matches:
            rows = line.text.split("\n")
            if len(rows) == 1 or first < last:  # otherwise that row is a passage of its own
                quote = " ".join(rows[first : last + 1])
                found[key].append(_Found(line._replace(text=quote), scores[likeness]))

        words = " ".join(tokens(self._query.text))
        if len(self._query.text.split()) > 1:
            for key, number in index.with_words(words, _OVERSAMPLING * count, "any"):
                line = read(key)[0][number]
                if not find_in(line.text) and _is_telling(words.split(), tokens(line.text)):
                    found[key].append(_Found(line, _IN_ANY_ORDER))
        if self._is_sentence:
            for hit in index.nearest(self._embedding, _OVERSAMPLING * count)[:count]:
                score = _MAX_BY_MEANING * meaning_score(hit.similarity)
                lines, gists = read(hit.key)
                shown = (lines[number] for number in np.flatnonzero(gists == hit.position))
                found[hit.key] += [_Found(line, score, "written meaning") for line in shown]
        return [moment for key in found for moment in _moments(index.videos[key], found[key])]

    @property
    def _is_sentence(self) -> bool:
        """Codes, names and numbers mean nothing to the sentence encoder, which finds them alike."""
        return len(tokens(gist(self._query.text))) >= _MIN_SENTENCE_WORDS

    @cached_property
    def _embedding(self) -> Floats:
        encoder = sentence_encoder.load_sentence_encoder(self._query.progress)
        return np.asarray(encoder.encode([self._query.text])[0])


def _is_telling(words: list[str], passage: list[str]) -> bool:
    """Whether scattered words are keywords, or half of the passage. Any has "on" and "the"."""
    are_keywords = all(len(word) >= _MIN_KEYWORD_LETTERS or word.isdigit() for word in words)
    return are_keywords or 2 * len(words) >= len(passage)


def _moments(video: Video, found: list[_Found]) -> Iterator[Candidate]:
    """Joins passages that match equally well and touch, such as a line as it is typed.

    Text that is nearly always there, such as a logo, is one moment, which ranks below the others.
    """
    seconds = defaultdict[str, float](float)
    for start, end, text in {passage.line for passage in found}:
        seconds[text] += end - start
    groups = defaultdict[tuple[float, str, bool], list[Line]](list)
    for line, score, label in found:
        groups[score, label, seconds[line.text] > _LOGO_SHARE * video.duration].append(line)
    for (score, label, is_logo), lines in groups.items():
        score *= _LOGO_DISCOUNT if is_logo else 1
        for start, end, text in _joined(lines, video.duration if is_logo else _MAX_GAP_SECONDS):
            yield Candidate(
                video,
                start,
                end,
                score,
                (label,),
                written=text.replace("\n", " "),
                min_score=_MIN_SCORE,
            )


def _joined(lines: list[Line], max_gap: float) -> Iterator[Line]:
    """Merges lines that overlap or nearly do, under the text that is shown longest."""
    runs: list[list[Line]] = []
    end = -np.inf
    for line in sorted(lines):
        if line.start > end + max_gap:
            runs.append([])
        runs[-1].append(line)
        end = max(end, line.end)
    for run in runs:
        longest = max(run, key=lambda line: (line.end - line.start, -len(line.text)))
        yield Line(run[0].start, max(line.end for line in run), longest.text)
