"""Reading text and JSON, with errors that say where the fault is."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_ANNOTATION_BYTES


class BadValueError(Exception):
    """Says what is wrong with a value and how to mend it. `at` adds where it is."""


@contextmanager
def at(path: Path, place: str = "") -> Iterator[None]:
    try:
        yield
    except BadValueError as error:
        raise VidspanError(f"{path}{place and ', ' + place}: {error}.") from None


def read_text(path: Path) -> str:
    """The file's text, with every kind of line end turned into a line feed."""
    if check_file(path).st_size > MAX_ANNOTATION_BYTES:
        raise VidspanError(
            f"{path}: the file is over the limit of {MAX_ANNOTATION_BYTES // 2**20} MB. Split it."
        )
    try:
        content = path.read_bytes()
    except OSError as error:
        raise VidspanError(f"{path}: cannot be read ({reason(error)}).") from error
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, 16 or 32, with or without BOM
        is_unicode = True
    except UnicodeDecodeError:
        text, is_unicode = content.decode("cp1252", errors="replace"), False  # Excel's plain "CSV"
    if "\0" in text:
        raise VidspanError(
            f"{path}: this is not a text file. Give JSON Lines, or save a spreadsheet as CSV."
        )
    if not is_unicode:
        warn(
            f"{path}: not UTF-8, so read as Windows-1252. If letters look wrong, save it as UTF-8."
        )
    return (re.sub(r"\r+\n?", "\n", text) if "\r" in text else text).rstrip("\x1a")


def numbered_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place. Unicode's other line breaks are only text."""
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip().lstrip("\ufeff"):  # joined files have a BOM in the middle
            yield f"line {number}", line


_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def json_values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value in the text, after its place: JSON Lines has many, and plain JSON one."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        start = gap.end()
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that lacks its end is noticed only at the start of the next.
            place = error.lineno - (error.colno == 1 and error.lineno > line)
            raise VidspanError(
                f"{path}, line {place}: not valid JSON ({error.msg.removesuffix(' at')}). "
                "Mend or remove the line."
            ) from None
        except (RecursionError, ValueError) as error:
            raise VidspanError(f"{path}, line {line}: not usable JSON ({reason(error)}).") from None
        yield f"line {line}", value
        line += text.count("\n", start, position)


def json_records(path: Path, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file or of a JSON list, each after its place."""
    for place, value in json_values(path, text):
        items = enumerate(value, 1) if isinstance(value, list) else [(0, value)]
        for number, item in items:
            where = f"{place}, item {number}" if number else place
            if not isinstance(item, dict):
                raise VidspanError(f"{path}, {where}: expected an object in braces. Mend the line.")
            yield where, item
