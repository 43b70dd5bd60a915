"""Times as people type them: 83.5, "83,5", 1:23.5, 0:01:23, 83.5 s, 1m23s."""

import re
import unicodedata
from collections.abc import Iterable

from vidspan.core.errors import excerpt
from vidspan.datasets.text_files import BadValueError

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
    """The marks that some cell shows, beyond doubt, to be this file's decimal mark."""
    marks = set()
    for cell in map(_squeeze, cells):
        last = re.search(r"([.,])\d+$", cell)
        if last and not _COULD_BE_THOUSANDS.fullmatch(cell):
            marks.add(last[1])
    return marks


def parse_time(cell: str, marks: set[str]) -> float:
    """Seconds. `marks` are the decimal marks in use, which settle what "1,234" means."""
    text = _squeeze(cell)
    if _TIMECODE.fullmatch(text):
        raise BadValueError(f"{excerpt(cell)} is a timecode, of an unknown frame rate. {_ADVICE}")
    if re.fullmatch(r"[\d:.,]+[ap]\.?m\.?", text):
        raise BadValueError(
            f"{excerpt(cell)} is a time of day, as spreadsheets like to make of 1:23. "
            f"Format the column as text. {_ADVICE}"
        )
    if ":" in text:
        return clock_seconds(text)
    if doubt := _COULD_BE_THOUSANDS.fullmatch(text):
        if len(marks) != 1:
            raise BadValueError(
                f"{excerpt(cell)} could be about {text.partition(doubt[1])[0]} seconds or a "
                f"thousand times that. Write {text}0 or {text.replace(doubt[1], '')}"
            )
    else:
        marks = {".", ","}
    for mark in sorted(marks):
        if re.match(r"[.,]?\d", text) and _PLAIN[mark].fullmatch(text):
            return float(re.sub(rf"[^\de+{mark}-]", "", text).replace(",", "."))
    if (units := _UNITS.fullmatch(_squeeze(cell, keep_unit=True))) and any(units.groups()):
        return _sum_of(*units.groups())
    problem = "is negative" if text.startswith(("-", "\u2212")) else "is not a time"
    raise BadValueError(f"{excerpt(cell)} {problem}. {_ADVICE}")


def clock_seconds(text: str) -> float:
    """M:SS or H:MM:SS, with any fraction of a second."""
    clock = _CLOCK.fullmatch(text)
    if clock is None or (clock[1] and float(clock[2]) >= 60):
        raise BadValueError(f"{excerpt(text)} is not a time. {_ADVICE}")
    return _sum_of(*clock.groups())


def _sum_of(*hours_minutes_seconds: str | None) -> float:
    hours, minutes, seconds = (float((n or "0").replace(",", ".")) for n in hours_minutes_seconds)
    return round(3600 * hours + 60 * minutes + seconds, 9)  # so 1:23.1 equals 83.1 exactly


def _squeeze(cell: str, *, keep_unit: bool = False) -> str:
    """Without spaces, but for those between digits that do not group thousands: "1 23"."""
    text = re.sub("[\uff01-\uff5e]", lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", text.lower().lstrip("'+"))
    text = _SECONDS_SUFFIX.sub("s", re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", text))
    return text if keep_unit else _SECONDS_SUFFIX.sub("", text)
