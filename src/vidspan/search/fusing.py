"""Merges the streams' moments into one list, best first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

from vidspan.core.probability import noisy_or
from vidspan.streams.candidate import Candidate

_SUPPORTING = 2 / 3  # of its threshold, from which a candidate supports another stream's


def fused(by_stream: Sequence[list[Candidate]]) -> list[Candidate]:
    return best_first(reduce(_fuse, by_stream))


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Ties go by content and time, so that the order does not depend on the store."""
    return sorted(candidates, key=lambda one: (-one.score, one.video.content, one.start))


def _fuse(moments: list[Candidate], others: list[Candidate]) -> list[Candidate]:
    """Merges each of another stream's candidates into the first moment that holds most of it."""
    joined, alone, by_video = list(moments), [], defaultdict[str, list[int]](list)
    for number, moment in enumerate(moments):
        for part in moment.parts if _supports(moment) else ():
            by_video[part.video.content].append(number)
    for other in best_first(others):
        half, near = (other.end - other.start) / 2, by_video[other.video.content]
        holder = next((n for n in near if moments[n].overlap(other) > half), None)
        if holder is None or not _supports(other):
            alone.append(other)
        elif (moment := joined[holder]) is moments[holder]:  # only the best one counts
            joined[holder] = replace(
                moment,
                score=noisy_or(moment.score, other.score),
                min_score=min(moment.min_score, other.min_score),
                matched=moment.matched + other.matched,
                said=moment.said or other.said,
                written=moment.written or other.written,
                is_frontier=moment.is_frontier or other.is_frontier,
            )
    return joined + alone


def _supports(candidate: Candidate) -> bool:
    return candidate.score >= _SUPPORTING * candidate.min_score
