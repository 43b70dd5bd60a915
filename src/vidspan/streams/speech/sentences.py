"""Joins subtitles, which break wherever the screen is full, into sentences."""

import re
from collections.abc import Iterable, Iterator

from vidspan.core.features import Line
from vidspan.core.words import WORD

_FINISHED = re.compile(r"[.!?。！？…।؟][\"'”’]?$")  # noqa: RUF001
MAX_WORDS = 35  # an encoder reads about 64 tokens
_MAX_PAUSE_SECONDS, _MAX_SECONDS = 1.0, 15.0


def sentences(lines: Iterable[Line]) -> Iterator[Line]:
    pending = None
    for line in lines:
        if pending and _continues(pending, line):
            line = Line(pending.start, max(pending.end, line.end), f"{pending.text} {line.text}")
        elif pending:
            yield pending
        pending = line
    if pending:
        yield pending


def follows(earlier: Line, line: Line) -> bool:
    """Whether a line comes without a pause. One from another audio channel may come before."""
    return earlier.start <= line.start <= earlier.end + _MAX_PAUSE_SECONDS


def _continues(pending: Line, line: Line) -> bool:
    return (
        not _FINISHED.search(pending.text)
        and follows(pending, line)
        and line.end - pending.start <= _MAX_SECONDS
        and len(WORD.findall(f"{pending.text} {line.text}")) <= MAX_WORDS
    )
