"""What is said in a video, as queries whose moments are the times at which it is said."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from vidspan.core.spans import as_spans
from vidspan.datasets.example import Example
from vidspan.media.subtitles import Line

_NOT_SPEECH = re.compile(r"\[[^\]]*\]|\([^)]*\)|[♪♫]|>>|(?:^|(?<=\s))-(?=\s*\w)")
_FINISHED = re.compile(r"[.!?。！？…][\"'”’]?$")  # noqa: RUF001
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|\w[\w'’]*")  # noqa: RUF001 (some scripts have no spaces)
_FEWEST_WORDS, _MOST_WORDS = 3, 35  # an encoder reads about 64 tokens
_LONGEST_PAUSE_SECONDS, _LONGEST_SECONDS = 1.0, 15.0


def speech_examples(video: str, lines: Iterable[Line], duration: float) -> list[Example]:
    """A sentence that is said twice is one query with two moments."""
    windows = defaultdict(list)
    for start, end, text in sentences(_spoken(lines)):
        words = list(_WORD.finditer(text))
        if len(words) >= _FEWEST_WORDS and start < duration:
            query = text if len(words) <= _MOST_WORDS else text[: words[_MOST_WORDS].start()]
            windows[query.strip()].append((start, min(end, duration)))
    return [
        Example(f"{video} {number}", query, video, duration, as_spans(spans))
        for number, (query, spans) in enumerate(windows.items(), 1)
    ]


def _spoken(lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        if text := " ".join(_NOT_SPEECH.sub(" ", line.text).split()):
            yield line._replace(text=text)


def sentences(lines: Iterable[Line]) -> Iterator[Line]:
    """Subtitles break a sentence wherever the screen is full."""
    held = None
    for line in lines:
        if held and _goes_on(held, line):
            held = Line(held.start, max(held.end, line.end), f"{held.text} {line.text}")
            continue
        if held:
            yield held
        held = line
    if held:
        yield held


def _goes_on(held: Line, line: Line) -> bool:
    return (
        not _FINISHED.search(held.text)
        and line.start - held.end <= _LONGEST_PAUSE_SECONDS
        and line.end - held.start <= _LONGEST_SECONDS
        and len(_WORD.findall(f"{held.text} {line.text}")) <= _MOST_WORDS
    )
