"""The times of a transcript's words, by which a phrase's moment starts at its first word."""

from collections.abc import Sequence
from itertools import accumulate

from vidspan.core.features import Line
from vidspan.core.words import simplified
from vidspan.streams.lines import pack_lines, unpack_lines
from vidspan.streams.spec import Arrays, StreamData

_PREFIX = "words."


def pack_words(words: Sequence[Line]) -> Arrays:
    return {_PREFIX + name: array for name, array in pack_lines(words).items() if words}


def unpack_words(data: StreamData | None) -> list[Line]:
    """Subtitles have none, nor have the transcripts of earlier releases."""
    if data is None or not (arrays := data.group(_PREFIX)):
        return []
    return unpack_lines(StreamData(arrays, data.spec))


def start_of(phrase: str, words: Sequence[Line], line: Line) -> float | None:
    """When a phrase begins within a line, if the words show that."""
    own = [word for word in words if line.start <= word.start < line.end]
    pieces, wanted = [_letters(word.text) for word in own], _letters(phrase)
    text, offsets = "".join(pieces), accumulate(map(len, pieces), initial=0)
    starts = (w.start for w, at in zip(own, offsets, strict=False) if text.startswith(wanted, at))
    return next(starts, None)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, simplified(text).casefold()))
