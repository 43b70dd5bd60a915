"""Parses SRT, WebVTT and SBV, whose cues are a line of times and then text.

Tools write these far more loosely than their specifications allow. pysubs2 and FFmpeg take a
time that they do not expect for text, or drop its cue, and say nothing.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from vidspan.core.errors import excerpt
from vidspan.core.features import Line

_TIME = r"\d{1,4}(?:[:;]\d{1,3}){1,3}(?:[.,]\d{1,9})?"
_TIMES = re.compile(rf"({_TIME})[ \t]*(?:-+ ?>|[\u2013\u2014]>|,)[ \t]*({_TIME})(?!\S)(.*)")
# Anything that is meant as a line of times, valid or not.
_TIMES_LINE = re.compile(
    r"^[ \t\ufeff]*(-?\d+[:;]\d[\w:;.,]*[ \t]*(?:-+ ?|[\u2013\u2014])>.*"
    r"|\d+:\d+:[\w.]+,\d+:\d+:[\w.]+(?=[ \t]*$))",
    re.MULTILINE,
)
_SETTING = re.compile(r"\b(?:align|line|position|region|size|vertical|[XY][12]):\S*")
_IDENTIFIER = re.compile(r"\n(?:\n[^\n]+|[ \t\ufeff]*\d+[ \t]*)\n\Z")  # of the next cue
_NOT_A_CUE = re.compile(r"\ufeff?(?:NOTE|STYLE|REGION|WEBVTT)(?!\S)")
# SRT has no escapes, so only what has the very form of a tag is one: "x<y and y>z" is text.
_MARKUP = re.compile(
    r"""</[a-z]+> | <(?:[bciups]|em|strong|font|span|ruby|rt)(?:\.[^\s<>]*)?\s*/?>
    | <[a-z]+\s+[\w:-]+\s*=[^<>]*>  # with attributes
    | (?<!\w)<(?:v|lang)(?:\.[^\s<>]*)?(?:\s[^<>]*)?>  # a speaker or a language
    | <\d+:[\d:.]+> | \{\\[^{}]*\}  # a word's time, and ASS's overrides
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_UNPADDED_MINUTES = re.compile(r"\d+:\d:")


def has_cues(text: str) -> bool:
    return "[Script Info]" not in text and _TIMES_LINE.search(text) is not None


def parse_cues(text: str, frame_rate: float, problems: list[tuple[int, str]]) -> Iterator[Line]:
    """Yields the cues, and adds (line number, cause) to `problems` for what is not read as such."""
    heads = list(_TIMES_LINE.finditer(text))
    # Teams pads no field, not even the milliseconds: 0:0:4.50 is 4.05 s.
    is_unpadded = any(_UNPADDED_MINUTES.match(head[1]) for head in heads)
    number, position = 1, 0
    for head, following in pairwise([*heads, None]):
        assert head is not None
        number, position = number + text.count("\n", position, head.start()), head.start()
        if (times := _TIMES.fullmatch(head[1])) is None:
            problems.append((number, f"{excerpt(head[1])} is not two times, so its cue is lost"))
            continue
        body = text[head.end() : following.start() if following else None]
        body = _SETTING.sub("", times[3]) + (_IDENTIFIER.sub("", body) if following else body)
        first, *rest = re.split(r"\n\s*\n", body.strip())
        rest = [block for block in rest if not _NOT_A_CUE.match(block)]
        if rest:
            problems.append((number, f"{excerpt(rest[0])} has no time, so it joins this cue"))
        words = "" if "\n\n" + first in body and _NOT_A_CUE.match(first) else first
        start, end = (_seconds(time, frame_rate, is_unpadded) for time in times.groups()[:2])
        yield Line(start, end, _MARKUP.sub("", _BREAK.sub("\n", "\n".join([words, *rest]))))


def _seconds(time: str, frame_rate: float, is_unpadded: bool) -> float:
    clock, _, digits = time.replace(",", ".").partition(".")
    fields = re.split("[:;]", clock)
    fraction = int(digits or 0) / (1000 if is_unpadded and len(digits) < 3 else 10 ** len(digits))
    if len(fields) == 4:  # a timecode's frames, or milliseconds after a colon
        last = fields.pop()
        fraction = int(last) / (1000 if len(last) == 3 else frame_rate)
    return round(sum(int(field) * 60**n for n, field in enumerate(fields[::-1])) + fraction, 6)
