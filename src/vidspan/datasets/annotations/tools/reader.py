"""Tells which labelling tool wrote a file, and turns its segments into examples."""

from collections.abc import Iterable
from pathlib import Path

from vidspan.core.errors import some_of, warn
from vidspan.datasets import fields
from vidspan.datasets.annotations.tools import boris, elan, label_studio, via
from vidspan.datasets.annotations.tools.segments import Segment
from vidspan.datasets.example import Example
from vidspan.datasets.text_files import at


def read_tool_export(path: Path, text: str) -> list[Example] | None:
    """Returns None if no known tool wrote the file."""
    for read in (via.read, label_studio.read, boris.read, elan.read):
        if (segments := read(path, text)) is not None:
            return _examples(path, segments)
    return None


def _examples(path: Path, segments: Iterable[Segment]) -> list[Example]:
    windows, others = dict[tuple[str, str], list[list[float]]](), []
    for place, video, query, times in segments:
        if not (query and isinstance(times, list) and len(times) == 2 and times[0] != times[1]):
            others.append(place)
            continue
        with at(path, place):
            key = fields.text(video, "the video"), fields.sentence(query, "the label")
            (window,) = fields.windows([times], "its span").tolist()
        if window not in windows.setdefault(key, []):
            windows[key].append(window)
    if others:
        warn(
            f"{path}: {len(others)} of its labels, being points, shapes or unnamed, "
            f"{'are' if others[1:] else 'is'} left out, at {some_of(others)}."
        )
    return [
        Example(number, query, video, windows=fields.pairs(spans, "its spans"))
        for number, ((video, query), spans) in enumerate(windows.items())
    ]
