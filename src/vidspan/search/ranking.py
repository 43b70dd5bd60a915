"""One order of results, of which any page can be asked for."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

from vidspan.core.limits import MAX_RESULTS
from vidspan.search.candidate import Candidate, either
from vidspan.search.duplicates import is_duplicate

_FIRST_ROUND, _GROWTH = 20, 4  # moments; enough that a first page is left without the duplicates
_LEAST_TO_JOIN = 0.1  # the score of a line that is worth naming beside what is seen


def ranked(
    candidates: Callable[[int], list[Candidate]],
    min_score: float,
    lengths: tuple[float, float],
) -> Iterator[Candidate]:
    """Best first. `candidates` is asked for ever more, in rounds that no page's size affects."""
    given, ceiling = list[Candidate](), 1.0
    for count in (_FIRST_ROUND * _GROWTH**number for number in itertools.count()):
        count = min(count, MAX_RESULTS)
        found = sorted(candidates(count), key=lambda own: -own.score)[:count]
        for candidate in found:
            if candidate.score < min_score:
                return
            is_fit = lengths[0] <= round(candidate.end - candidate.start, 6) <= lengths[1]
            if is_fit and not any(is_duplicate(candidate, earlier) for earlier in given):
                # What an earlier round missed may score above its last, but cannot be put before.
                ceiling = min(candidate.score, ceiling)
                given.append(candidate)
                yield replace(candidate, score=ceiling)
        if len(found) <= count // _GROWTH or count == MAX_RESULTS:  # there are no more
            return


def together(seen: list[Candidate], said: list[Candidate]) -> list[Candidate]:
    """A line joins the seen moment that holds most of it, unless that scores far less."""
    joined, alone = list(seen), []
    for line in sorted(said, key=lambda own: -own.score):
        holding = (
            n for n, own in enumerate(seen) if own.overlap(line) > (line.end - line.start) / 2
        )
        number = next(holding, None)
        if number is None or min(line.score, seen[number].score) < _LEAST_TO_JOIN:
            alone.append(line)
        elif (moment := joined[number]).said is None:
            score, matched = either(moment.score, line.score), moment.matched + line.matched
            joined[number] = replace(moment, score=score, matched=matched, said=line.said)
    return joined + alone
