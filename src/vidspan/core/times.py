"""Parsing and formatting of times: 83.5, "83,5", 1:23.5, 0:01:23, 83.5 s, 1m23s."""

import re
import unicodedata
from collections.abc import Iterable

from vidspan.core.errors import BadValueError, excerpt

_NUMBER = r"\d+(?:[.,]\d+)?"
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")
_UNITS = re.compile(rf"(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})s)?")
_SECONDS_SUFFIX = re.compile(r"(?<=\d)(?:s|secs?|seconds?)$")
_TIMECODE = re.compile(r"\d+:\d\d:\d\d[:;]\d+")
_COULD_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_PLAIN = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+)(?:[{mark}]\d*)?(?:e[-+]?\d+)?")
    for mark, other in (".,", ",.")
}
_ADVICE = "Write seconds, as 83.5, or minutes and seconds, as 1:23.5"


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks ("." or ",") that the cells use unambiguously."""
    unambiguous = (cell for cell in map(_compact, cells) if not _COULD_BE_THOUSANDS.fullmatch(cell))
    return {match[1] for cell in unambiguous if (match := re.search(r"([.,])\d+$", cell))}


def parse_time(cell: str, marks: set[str]) -> float:
    """Parses a time to seconds. `marks`, the decimal marks in use, decide what "1,234" means."""
    text = _compact(cell)
    if _TIMECODE.fullmatch(text):
        raise BadValueError(f"{excerpt(cell)} is a timecode, of an unknown frame rate. {_ADVICE}")
    if re.fullmatch(r"[\d:.,]+[ap]\.?m\.?", text):
        raise BadValueError(
            f"{excerpt(cell)} is a time of day, which spreadsheets make of 1:23. "
            f"Format the column as text. {_ADVICE}"
        )
    if ":" in text:
        return clock_seconds(text)
    if ambiguous := _COULD_BE_THOUSANDS.fullmatch(text):
        if len(marks) != 1:
            raise BadValueError(
                f"{excerpt(cell)} could be about {text.partition(ambiguous[1])[0]} seconds or a "
                f"thousand times that. Write {text}0 or {text.replace(ambiguous[1], '')}"
            )
    else:
        marks = {".", ","}
    for mark in sorted(marks, key=lambda mark: (mark not in text, mark)):
        if re.match(r"[.,]?\d", text) and _PLAIN[mark].fullmatch(text):
            return float(re.sub(rf"[^\de+{mark}-]", "", text).replace(",", "."))
    if (units := _UNITS.fullmatch(_compact(cell, keep_unit=True))) and any(units.groups()):
        return _to_seconds(*units.groups())
    problem = "is negative" if text.startswith(("-", "\u2212")) else "is not a time"
    raise BadValueError(f"{excerpt(cell)} {problem}. {_ADVICE}")


def clock_seconds(text: str) -> float:
    """Parses M:SS or H:MM:SS, with an optional fraction, to seconds."""
    clock = _CLOCK.fullmatch(text)
    if clock is None or (clock[1] and float(clock[2]) >= 60):
        raise BadValueError(f"{excerpt(text)} is not a time. {_ADVICE}")
    return _to_seconds(*clock.groups())


def _to_seconds(*parts: str | None) -> float:
    hours, minutes, seconds = (float((n or "0").replace(",", ".")) for n in parts)
    return round(3600 * hours + 60 * minutes + seconds, 9)  # so 1:23.1 equals 83.1 exactly


def _compact(cell: str, *, keep_unit: bool = False) -> str:
    """Normalises a cell and removes spaces, except ambiguous ones between digits, as in "1 23"."""
    text = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text.lower().lstrip("'+"))
    text = _SECONDS_SUFFIX.sub("s", re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", text))
    return text if keep_unit else _SECONDS_SUFFIX.sub("", text)


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours, minutes = divmod(minutes, 60)
    return f"{f'{hours}:{minutes:02}' if hours else minutes}:{hundredths / 100:05.2f}"
