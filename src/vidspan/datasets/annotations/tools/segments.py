"""What the readers of labelling tools have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vidspan.core.errors import BadValueError
from vidspan.core.times import parse_time
from vidspan.datasets.text_files import at

HEAD = 100_000  # characters, within which a tool's export gives itself away


class Segment(NamedTuple):
    place: str  # in the file
    video: str
    query: str
    times: Any  # start and end, unless it marks a frame or a shape


def seconds_in(cell: str) -> float:
    """The tools group no thousands, so a point or a comma is the decimal mark."""
    return parse_time(cell, marks={"," if "," in cell else "."})


@contextmanager
def expecting(path: Path, place: str, tool: str) -> Iterator[None]:
    with at(path, place):
        try:
            yield
        except KeyError as error:
            raise BadValueError(f"{error} is missing. Export it from {tool} again") from None
        except (ValueError, TypeError, IndexError, AttributeError):
            raise BadValueError(f"this is not as {tool} writes it. Export it again") from None
