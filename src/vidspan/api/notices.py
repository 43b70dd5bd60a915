"""Warns of what a search could not cover."""

from collections.abc import Iterable, Iterator, Sequence

from vidspan.api.request import Request
from vidspan.core.errors import warn
from vidspan.search.scope import Scope
from vidspan.streams.spec import Remark, StreamSpec

_MAX_WARNINGS = 10  # about files; in an archive they would bury the results


def warn_of(problems: Iterable[str]) -> None:
    distinct = [text for text in dict.fromkeys(problems) if not isinstance(text, Remark)]
    for problem in distinct[:_MAX_WARNINGS]:
        warn(problem)
    if (rest := len(distinct) - _MAX_WARNINGS) > 0:
        warn(f"{rest} more warnings are about files. `vidspan status --files` lists them.")


def causes_of_silence(streams: Iterable[StreamSpec], scope: Scope) -> Iterator[str]:
    """Repeats what indexing noted about a stream, if no video has anything in it."""
    for stream in streams:
        if stream.if_missing and not any(e.rows for e in scope.index(stream).entries.values()):
            for file in filter(None, map(scope.listing.files.get, scope.names)):
                yield from file.links[stream.kind].notes if stream.kind in file.links else ()


def gaps(streams: Sequence[StreamSpec], request: Request, scope: Scope) -> list[str]:
    """Says which videos the request cannot cover."""
    passing = request.recorded.narrowed(scope)
    missing = (
        _missing_streams(streams, request.match, passing)
        if passing.names or not request.recorded
        else ()
    )
    return [*request.recorded.doubts(scope), *missing]


def _missing_streams(streams: Sequence[StreamSpec], match: str, scope: Scope) -> Iterator[str]:
    """Says how to get a stream that was asked for by name, or in effect, and that videos lack."""
    for stream in streams:
        if stream.if_missing and match != "any":
            files = map(scope.listing.files.get, scope.names)
            total = sum(bool(file and file.content) for file in files)
            if not (having := sum(1 for _ in scope.files(stream))):
                yield f"None of these videos has {stream.if_missing}"
            elif having < total and match == stream.matches[0]:
                note = f"{total - having} of these {total} videos lack {stream.if_missing}"
                yield note if stream.is_optional else Remark(note)  # many videos have no speech
