"""Fuses the candidates of all streams into one ranking."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import accumulate

from vidspan.core.probability import noisy_or
from vidspan.streams.retriever import Candidate

_MIN_FUSED_SCORE = 0.1  # weaker candidates do not support each other


def rank(by_stream: Sequence[list[Candidate]]) -> list[Candidate]:
    return _best_first(reduce(_fuse, by_stream))


def non_increasing(moments: Iterable[Candidate]) -> Iterator[Candidate]:
    """Caps each score at the one before: a deeper round cannot reorder the earlier pages."""
    return accumulate(moments, lambda last, new: replace(new, score=min(last.score, new.score)))


def _best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _fuse(moments: list[Candidate], others: list[Candidate]) -> list[Candidate]:
    """Merges each of another stream's candidates into the first moment that holds most of it."""
    fused, alone = list(moments), []
    for other in _best_first(others):
        half = (other.end - other.start) / 2
        number = next((n for n, moment in enumerate(moments) if moment.overlap(other) > half), None)
        if number is None or min(other.score, moments[number].score) < _MIN_FUSED_SCORE:
            alone.append(other)
        elif (moment := fused[number]) is moments[number]:  # only the best one counts
            score, matched = noisy_or(moment.score, other.score), moment.matched + other.matched
            said, written = moment.said or other.said, moment.written or other.written
            fused[number] = replace(
                moment, score=score, matched=matched, said=said, written=written
            )
    return fused + alone
