"""Joins each match of one query to a match of another that follows it: `--then`."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

from vidspan.search.exclusions import MatchesNear
from vidspan.streams.candidate import Candidate


def followed(
    firsts: Iterable[Candidate], seconds_in: MatchesNear, max_gap: float
) -> Iterator[Candidate]:
    """Yields moments that span both, best first. Each scores as its weaker part does."""
    waiting: list[tuple[float, int, Candidate]] = []
    for number, first in enumerate(firsts):
        while waiting and -waiting[0][0] >= first.score:  # no later pair can be better
            yield heapq.heappop(waiting)[2]
        near = (second.counted_from(first.video) for second in seconds_in(first))
        later = [second for second in near if _follows(first, second, max_gap)]
        if later:
            second = max(later, key=lambda one: (min(one.score, first.score), -one.start))
            pair = _joined(first, second)
            heapq.heappush(waiting, (-pair.score, number, pair))
    yield from (pair for *_, pair in sorted(waiting))


def _follows(first: Candidate, second: Candidate, max_gap: float) -> bool:
    """The two may overlap a little, as the ends of moments within one scene are vague."""
    shorter = min(first.end - first.start, second.end - second.start)
    is_in_order = -shorter / 2 <= second.start - first.end <= max_gap
    return is_in_order and second.video.content == first.video.content


def _joined(first: Candidate, second: Candidate) -> Candidate:
    def both(*quotes: str | None) -> str | None:
        return " … ".join(filter(None, quotes)) or None

    return replace(
        first,
        end=second.end,
        score=min(first.score, second.score),
        matched=tuple(dict.fromkeys(first.matched + second.matched)),
        said=both(first.said, second.said),
        written=both(first.written, second.written),
        track=None,
        is_of_one_thing=False,
        peak=(first.end + second.start) / 2,
    ).in_its_best_file()
