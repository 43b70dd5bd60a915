"""Leaves out the moments that show, say or sound like something else: `--not`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from vidspan.streams.retriever import Candidate, Video

MatchesIn = Callable[[Video], list[Candidate]]


def without(
    moments: Iterable[Candidate],
    exclusions: Sequence[MatchesIn],
    on_excluded: Callable[[Candidate], None] = lambda moment: None,
) -> Iterator[Candidate]:
    """Drops a moment if an excluded description matches at the same time."""
    for moment in moments:
        if any(moment.is_like(other) for each in exclusions for other in each(moment.video)):
            on_excluded(moment)
        else:
            yield moment
