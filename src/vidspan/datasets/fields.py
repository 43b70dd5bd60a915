"""Checked access to the fields of a JSON record."""

import re
import unicodedata
from typing import Any

import numpy as np

from vidspan.core.errors import BadValueError, excerpt
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.core.spans import Floats
from vidspan.datasets.example import QueryId

Record = dict[str, Any]

_TRUE = ("true", "yes", "y", "x", "1", "1.0")
_FALSE = ("false", "no", "n", "0", "0.0", "")


def required(record: Record, key: str) -> Any:
    if record.get(key) is None:
        raise BadValueError(f'"{key}" is missing. Add it')
    return record[key]


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise BadValueError(f"{name} is {excerpt(value)}. It must be text")
    if not value.strip():
        raise BadValueError(f"{name} is empty. Fill it in, or remove the entry")
    return tidy(value)


def sentence(value: Any, name: str) -> str:
    return plainly_spaced(text(value, name))


def plainly_spaced(value: str) -> str:
    """With ordinary spaces for the no-break ones that editors put in. File names keep theirs."""
    return re.sub(r"[\u00a0\u2000-\u200a\u202f\u205f]", " ", value)


def tidy(value: str) -> str:
    """Strips and NFC-normalises text. macOS stores names decomposed, so equal ones may differ."""
    return unicodedata.normalize("NFC", value.strip())


def identifier(record: Record, key: str) -> QueryId:
    value = required(record, key)
    if type(value) is float and value.is_integer():  # as data frames export whole numbers
        return int(value)
    return value if type(value) is int else text(value, f'"{key}"')


def optional_name(record: Record, key: str) -> str:
    """Any text, or a whole number as text. Empty if the field is missing or blank."""
    value = record.get(key)
    if value is None or (isinstance(value, str) and not value.strip()):
        return ""
    return str(identifier(record, key))


def flag(record: Record, key: str) -> bool:
    """True or false, as JSON or a spreadsheet writes it. False if the field is missing or blank."""
    value = record.get(key)
    word = "" if value is None else str(value).strip().lower()
    if word not in _TRUE + _FALSE:
        raise BadValueError(f'"{key}" is {excerpt(value)}. It must be true or false')
    return word in _TRUE


def numbers(value: Any, name: str, shape: tuple[int | None, ...], expected: str) -> Floats:
    """Parses a finite array with `shape`'s number of axes and, unless None, its last size."""
    try:
        array = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        array = np.array(np.nan)
    if array.shape == (0,) and shape:
        return np.zeros([0, *(size or 1 for size in shape[1:])])
    # Called several times for each record, so it is written for speed: count_nonzero beats all().
    fits = array.ndim == len(shape) and 0 < array.size == np.count_nonzero(np.isfinite(array))
    if not fits or isinstance(value, bool) or (shape and shape[-1] not in (None, array.shape[-1])):
        raise BadValueError(f"{name} is {excerpt(value)}. It must be {expected}")
    return array


def number(value: Any, name: str) -> float:
    return float(numbers(value, name, (), "a number"))


def positive(value: Any, name: str) -> float:
    if type(value) in (int, float) and 0 < value < 1e300:
        return float(value)
    if (parsed := number(value, name)) <= 0:
        raise BadValueError(f"{name} is {excerpt(value)}. It must be more than 0")
    return parsed


def within_limit(seconds: float, name: str) -> float:
    if seconds > MAX_VIDEO_SECONDS:
        raise BadValueError(
            f"{name} is {seconds:g} s, over the limit of {MAX_VIDEO_SECONDS // 3600} hours. "
            "Give times in seconds"
        )
    return seconds


def duration(value: Any, name: str = '"duration"') -> float:
    return within_limit(positive(value, name), name)


def pairs(value: Any, name: str) -> Floats:
    return numbers(value, name, (None, 2), "a list of [start, end] pairs of numbers")


def windows(value: Any, name: str) -> Floats:
    seconds = pairs(value, name)
    within_limit(float(np.abs(seconds).max(initial=0)), f"a time in {name}")
    return seconds
