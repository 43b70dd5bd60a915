"""Finds the moments that show, say or sound like something else: `--not`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from vidspan.streams.retriever import Candidate, Video

MatchesIn = Callable[[Video], list[Candidate]]


def without(
    moments: Iterable[Candidate],
    exclusions: Sequence[MatchesIn],
    on_excluded: Callable[[Candidate], None] = lambda moment: None,
    *,
    will_be_checked: bool = False,
) -> Iterator[Candidate]:
    """Drops a moment if an excluded description matches at the same time.

    If a verifier will have the last word, such moments come after all others instead.
    """
    suspects = []
    for moment in moments:
        others = (other for each in exclusions for other in each(moment.video))
        if other := next(filter(moment.is_like, others), None):
            on_excluded(moment)
            is_within = moment.start <= other.best_time < moment.end
            time = other.best_time if is_within else moment.best_time
            suspects.append(replace(moment, excluded_at=time))
        else:
            yield moment
    if will_be_checked:
        yield from suspects
