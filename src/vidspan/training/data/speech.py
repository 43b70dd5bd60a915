"""Turns a video's speech into queries, whose moments are the times at which they are said."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from vidspan.core.features import Line
from vidspan.core.spans import as_spans
from vidspan.core.words import WORD
from vidspan.datasets.example import Example
from vidspan.streams.speech.sentences import MAX_WORDS, sentences

_NOT_SPEECH = re.compile(r"\[[^\]]*\]|\([^)]*\)|[♪♫]|>>|(?:^|(?<=\s))-(?=\s*\w)")
_MIN_WORDS = 3


def speech_examples(video: str, lines: Iterable[Line], duration: float) -> list[Example]:
    """Makes a query of each sentence. One that is said twice has two moments."""
    windows = defaultdict(list)
    for start, end, text in sentences(_speech_only(lines)):
        words = list(WORD.finditer(text))
        if len(words) >= _MIN_WORDS and start < duration:
            query = text if len(words) <= MAX_WORDS else text[: words[MAX_WORDS].start()]
            windows[query.strip()].append((start, min(end, duration)))
    return [
        Example(f"{video} {number}", query, video, duration, as_spans(spans))
        for number, (query, spans) in enumerate(windows.items(), 1)
    ]


def _speech_only(lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        if text := " ".join(_NOT_SPEECH.sub(" ", line.text).split()):
            yield line._replace(text=text)
