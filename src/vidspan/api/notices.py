"""Warns of what a search could not cover."""

import re
from collections.abc import Iterable, Iterator, Sequence

from vidspan.api.request import Request
from vidspan.core.errors import warn
from vidspan.search.scope import Scope
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import Remark, StreamSpec

_MAX_WARNINGS = 10  # about files; in an archive they would bury the results
_NEGATION = re.compile(r"\b(not|without)\b", re.IGNORECASE)
_ORDER = re.compile(r"\w\W+then\b", re.IGNORECASE)  # after something
_NEGATION_HINT = (
    'A query finds what it names, even after "not" or "without". '
    "To leave something out, give it to --not (`exclude` in Python and HTTP)."
)
_ORDER_HINT = (
    'The order of events around "then" is ignored. '
    "Give what follows to --then (`then` in Python and HTTP)."
)


def warn_of(problems: Iterable[str]) -> None:
    distinct = [text for text in dict.fromkeys(problems) if not isinstance(text, Remark)]
    for problem in distinct[:_MAX_WARNINGS]:
        warn(problem)
    if (rest := len(distinct) - _MAX_WARNINGS) > 0:
        warn(f"{rest} more warnings are about files. `vidspan status --files` lists them.")


def causes_of_silence(streams: Iterable[StreamSpec], scope: Scope) -> Iterator[str]:
    """Repeats what indexing noted about a stream, if no video has anything in it."""
    for stream in streams:
        tables = scope.index(stream).tables.values()
        if stream.if_missing and not any(table.keys_with_rows for table in tables):
            for file in scope.listing().files.values():
                yield from file.links[stream.kind].notes if stream.kind in file.links else ()


def gaps(
    streams: Sequence[StreamSpec], request: Request, scope: Scope, passing: Scope
) -> list[str]:
    """Says which videos the request cannot cover. `passing` is what its filters leave."""
    is_empty = request.recorded and not passing.file_count
    missing = () if is_empty else _missing_streams(streams, request.match, passing)
    return [*request.recorded.doubts(scope), *missing]


def partial_results(count: int) -> list[str]:
    """`count` is the number of videos that have only a draft."""
    videos = "one video has" if count == 1 else f"{count:,} videos have"
    note = (
        f"These results are partial: {videos} only been glanced at so far. Moments may be "
        "missing, and their times and scores are rough."
    )
    return [note] if count else []


def hints(requests: Iterable[Request]) -> list[str]:
    """Names the options for what the image encoder cannot read in a sentence."""
    plain = (r for r in requests if r.query and r.match in FrameStream.matches)
    return list(
        dict.fromkeys(
            hint
            for request in plain
            for words, hint, is_given in (
                (_NEGATION, _NEGATION_HINT, request.exclude),
                (_ORDER, _ORDER_HINT, request.then),
            )
            if not is_given and words.search(request.query or "")
        )
    )


def _missing_streams(streams: Sequence[StreamSpec], match: str, scope: Scope) -> Iterator[str]:
    """Says how to get a stream that was asked for by name, or in effect, and that videos lack."""
    for stream in streams:
        if stream.if_missing and match != "any":
            total = scope.file_count
            if not (having := scope.index(stream).file_count):
                yield f"None of these videos has {stream.if_missing}"
            elif having < total and match == stream.matches[0]:
                note = f"{total - having} of these {total} videos lack {stream.if_missing}"
                yield note if stream.is_optional else Remark(note)  # many videos have no speech
