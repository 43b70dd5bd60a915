"""Reading lines and JSON, with errors that say where the problem is."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidspan.core.errors import BadValueError, VidspanError, reason


@contextmanager
def at(path: Path, location: str = "") -> Iterator[None]:
    try:
        yield
    except BadValueError as error:
        raise VidspanError(f"{path}{location and ', ' + location}: {error}.") from None


def numbered_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yields (location, line) for non-blank lines. Only a line feed ends a line."""
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.strip().lstrip("\ufeff"):  # joined files have a BOM in the middle
            yield f"line {number}", line


def is_fence(line: str) -> bool:
    """Whether it opens or closes a block of Markdown, as in text that was pasted from a chat."""
    return re.fullmatch(r"(```+|~~~+)\s*\w*", line) is not None


_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def json_values(path: Path, text: str) -> Iterator[tuple[str, Any]]:
    """Yields (location, value) for each JSON value: many in JSON Lines, one in plain JSON."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (gap := _BETWEEN_VALUES.match(text, position)) and gap.end() < len(text):
        start = gap.end()
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that lacks its end is noticed only at the start of the next.
            line = error.lineno - (error.colno == 1 and error.lineno > line)
            cause = f"not valid JSON ({error.msg.removesuffix(' at')})"
            raise VidspanError(f"{path}, line {line}: {cause}. Fix or remove the line.") from None
        except (RecursionError, ValueError) as error:
            raise VidspanError(f"{path}, line {line}: not usable JSON ({reason(error)}).") from None
        yield f"line {line}", value
        line += text.count("\n", start, position)


def json_records(path: Path, text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields (location, object) from JSON Lines or a JSON list."""
    for location, value in json_values(path, text):
        items = enumerate(value, 1) if isinstance(value, list) else [(0, value)]
        for number, item in items:
            where = f"{location}, item {number}" if number else location
            if not isinstance(item, dict):
                raise VidspanError(f"{path}, {where}: expected an object in braces. Fix the line.")
            yield where, item
