"""The VGG Image Annotator, version 3: its project, and its two tables."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vidspan.core.errors import BadValueError, excerpt
from vidspan.datasets.annotations.tools.segments import HEAD, Segment, expecting
from vidspan.datasets.fields import Record
from vidspan.datasets.tables import Table, find_table
from vidspan.datasets.text_files import json_records

_ATTRIBUTES = re.compile(r"^# ATTRIBUTE = (\{.*\})[\s,;]*$", re.MULTILINE)
_PROJECT = re.compile(r'\s*\{\s*"project"\s*:\s*\{\s*"pid"')
_UNNAMED = "_DEFAULT"  # the timeline that VIA starts with
_TEXT_TYPE = 1  # the other types of attribute are choices
_NO_END = ("", "undefined")  # of a point


def read(path: Path, text: str) -> Iterator[Segment] | None:
    if _PROJECT.match(text[:HEAD]):
        return _project(path, text)
    table = "# csv_header = " in text[:HEAD].lower() and find_table(path, text, _is_header)
    return _table(table) if table else None


def _is_header(cells: list[str]) -> bool:
    return "file_list" in map(str.lower, cells)


def _table(table: Table) -> Iterator[Segment]:
    attributes: Record = {}
    if described := _ATTRIBUTES.search(table.text):
        with suppress(ValueError):  # a spreadsheet mangles that line, which only choices need
            attributes = json.loads(described[1])
    for place, row in table.records():
        with expecting(table.path, place, "VIA"):
            if "temporal_coordinates" in row:
                times = json.loads(row["temporal_coordinates"])
            else:
                cells = row["temporal_segment_start"], row["temporal_segment_end"]
                times = [float(cell) for cell in cells if cell not in _NO_END]
            query = _query(json.loads(row["metadata"]), attributes) if len(times) == 2 else ""
            yield Segment(place, json.loads(row["file_list"])[0], query, times)


def _project(path: Path, text: str) -> Iterator[Segment]:
    for _, project in json_records(path, text):
        with expecting(path, "", "VIA"):
            for name, item in project["metadata"].items():
                file = project["file"][str(project["view"][item["vid"]]["fid_list"][0])]
                query = _query(item["av"], project["attribute"])
                yield Segment(f"segment {name}", file["fname"], query, item["z"])


def _query(values: Record, attributes: Record) -> str:
    """Joins a segment's attributes. A choice is stored as its number, or several with commas."""
    texts = []
    for name, value in values.items():
        attribute, text = attributes.get(name, {}), str(value)
        if not attribute and re.fullmatch(r"\d+(,\d+)*", text):
            raise BadValueError(
                f"{excerpt(text)} is the number of a choice, whose name this export leaves out. "
                "Save the project in VIA, and give that file"
            )
        options = attribute.get("options") if attribute.get("type") != _TEXT_TYPE else None
        texts += [options.get(number, number) for number in text.split(",")] if options else [text]
    return ", ".join(text for text in texts if text and text != _UNNAMED)
