"""Drops the moments that show, say or sound like something else: `--not`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from vidspan.streams.candidate import Candidate

MatchesNear = Callable[[Candidate], list[Candidate]]  # in a moment's video or recording


def without(
    moments: Iterable[Candidate],
    exclusions: Sequence[MatchesNear],
    on_excluded: Callable[[Candidate], None] = lambda moment: None,
    *,
    will_be_checked: bool = False,
) -> Iterator[Candidate]:
    """Drops the moments that grounding marked, and those that an exclusion matches in other ways.

    If a verifier will have the last word, such moments come after all others instead.
    """
    suspects = []
    for moment in moments:
        others = (other for each in exclusions for other in each(moment))
        # Grounding has compared the two descriptions on what is seen, which is the better test.
        rivals = (other for other in others if not moment.matched == other.matched == ("seen",))
        if moment.is_excluded or any(map(moment.is_like, rivals)):
            on_excluded(moment)
            suspects.append(replace(moment, is_excluded=True))
        else:
            yield moment
    if will_be_checked:
        yield from suspects
