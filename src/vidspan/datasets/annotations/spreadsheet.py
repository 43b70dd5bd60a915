"""Reading annotations from CSV and TSV tables of video, query, start and end."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.core import times
from vidspan.core.errors import BadValueError, excerpt, some_of, warn
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets import fields
from vidspan.datasets.example import Example
from vidspan.datasets.text_files import at

_HEADINGS = {
    "video": "video vid videoid videoname videofile videopath file filename filepath path clip",
    "query": "query sentence description caption text",
    "start": "start starttime begin from in",
    "end": "end endtime stop to out",
    "kind": "kind",
    "scene": "scene",
    "near_miss": "nearmiss",
}
# As ELAN and BORIS head them. These count only where none of the above is there.
_TOOLS_HEADINGS = {
    "video": "mediafile mediafilename mediafilepath",
    "query": "behavior behaviour annotation",
    "start": "begintime starttimestamp",
    "end": "stoptime endtimestamp",
}
_SECONDS_PER_UNIT = {
    unit: seconds
    for seconds, units in (
        (1.0, "s sec secs second seconds ss.msec ss.ms"),
        (0.001, "ms msec msecs millis millisecond milliseconds"),
        (60.0, "min mins minute minutes"),
        (3600.0, "h hr hrs hour hours"),
    )
    for unit in units.split()
}
_UNIT = re.compile(
    rf"[\s_-]*[(\[](?:in )?(.*)[)\]]$|(?: - |[\s_-]+(?:in[ _])?|(?<=start)|(?<=end))"
    rf"({'|'.join(map(re.escape, _SECONDS_PER_UNIT))}|frames?|hh:mm:ss\S*)$"
)
DELIMITERS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 50


class _Column(NamedTuple):
    position: int
    unit: str


class Header(NamedTuple):
    delimiter: str
    line: int
    cells: list[str]
    columns: dict[str, _Column]


def find_header(path: Path, text: str) -> Header | None:
    """The first row that names a video column and a query column, under any delimiter."""
    lines = islice(io.StringIO(text), MAX_ROWS_ABOVE_HEADER)
    for number, line in enumerate(lines, 1):
        for delimiter in DELIMITERS:
            cells = clean_cells(next(csv.reader([line[:10_000]], delimiter=delimiter), []))
            with at(path, f"line {number}"):
                if columns := _columns(cells):
                    return Header(delimiter, number, cells, columns)
    return None


def read_spreadsheet(path: Path, text: str, header: Header) -> list[Example]:
    """Reads the table. Rows with the same video and query become one example's windows."""
    rows = list(_rows(path, text, header))
    cells = [row.get(key, "") for _, row in rows for key in ("start", "end")]
    marks = times.decimal_marks(cells)
    if not marks and header.delimiter == "," and not any("," in cell for cell in cells):
        marks = {"."}  # where the decimal mark is a comma, spreadsheets use another delimiter
    examples: dict[tuple[str, str], Example] = {}
    disagreeing = []
    for location, row in rows:
        with at(path, location):
            video, query = (fields.text(row[key], f"the {key}") for key in ("video", "query"))
            windows = _windows(row, header, marks)
            near_miss = fields.flag(row, "near_miss")
        kind = fields.optional_name(row, "kind")
        scene = fields.optional_name(row, "scene")
        known = examples.setdefault((video, query), Example(len(examples), query, video))
        if windows is not None and known.windows is not None:
            windows = np.unique(np.concatenate([known.windows, windows]), axis=0)
        if _disagree(known.kind, kind) or _disagree(known.scene, scene):
            disagreeing.append(location)
        examples[video, query] = replace(
            known,
            windows=windows,
            kind=known.kind or kind,
            scene=known.scene or scene,
            near_miss=known.near_miss or near_miss,
        )
    if disagreeing:
        warn(
            f"{path}: a query has one kind and one scene, so its first are kept, "
            f"and not those at {some_of(disagreeing)}."
        )
    return list(examples.values())


def _disagree(earlier: str, later: str) -> bool:
    """A blank cell agrees with anything, as people fill in only one of a query's rows."""
    return bool(earlier and later) and earlier != later


def clean_cells(cells: list[str]) -> list[str]:
    """Strips cells, and unwraps ="007", which stops a spreadsheet reading text as a number."""
    stripped = (cell.strip().strip("\ufeff\u200b") for cell in cells)
    return [re.sub(r'^="(.*)"$', r"\1", cell) for cell in stripped]


def _columns(cells: list[str]) -> dict[str, _Column]:
    headings = []
    for index, cell in enumerate(cells):
        unit = _UNIT.search(cell.lower())
        name = re.sub(r"[\W_]", "", _UNIT.sub("", cell.lower()))
        headings.append((name, _Column(index, (unit[1] or unit[2] or "") if unit else "")))
    candidates = {}
    for key, names in _HEADINGS.items():
        tiers = ([key], names.split(), _TOOLS_HEADINGS.get(key, "").split())
        found = ([column for name, column in headings if name in tier] for tier in tiers)
        candidates[key] = next(filter(None, found), [])
    if not (candidates["video"] and candidates["query"]):
        return {}

    for key, columns in candidates.items():
        # ELAN gives each time in several units.
        is_repeated = len({headings[column.position][0] for column in columns}) == 1
        if len(columns) > 1 and not (is_repeated and key in ("start", "end") and _differ(columns)):
            both = " and ".join(excerpt(cells[column.position]) for column in columns)
            raise BadValueError(f'{both} could each be the {key}. Name just one column "{key}"')
    if bool(candidates["start"]) != bool(candidates["end"]):
        missing = "end" if candidates["start"] else "start"
        raise BadValueError(f'there is no "{missing}" column. Add or rename one')
    if any("frame" in column.unit for column in candidates["start"] + candidates["end"]):
        raise BadValueError("the times are in frames, of an unknown rate. Give seconds")
    return {key: columns[0] for key, columns in candidates.items() if columns}


def _differ(columns: list[_Column]) -> bool:
    return len({column.unit for column in columns} - {""}) == len(columns)


def _rows(path: Path, text: str, header: Header) -> Iterator[tuple[str, dict[str, str]]]:
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        location = f"line {header.line + reader.line_num + 1}"
        with at(path, location):
            try:
                cells = clean_cells(next(reader))
            except StopIteration:
                return
            except csv.Error as error:
                raise BadValueError(f"invalid CSV ({error}). Check its quotation marks") from None
            if any(cells[len(header.cells) :]):
                raise BadValueError(
                    f"the row has more cells than the header's {len(header.cells)}. "
                    f"Put quotation marks around any value with {excerpt(header.delimiter)} in it"
                )
        if not any(cells) or cells == header.cells:
            continue
        cells += [""] * (len(header.cells) - len(cells))
        yield location, {key: cells[column.position] for key, column in header.columns.items()}


def _windows(row: dict[str, str], header: Header, marks: set[str]) -> Floats | None:
    if "start" not in row:
        return None
    if not (row["start"] or row["end"]):
        return as_spans([])
    window = []
    for key in ("start", "end"):
        cell = row[key]
        if not cell:
            raise BadValueError(f"the {key} is empty. Give both times, or neither for no match")
        unit = header.columns[key].unit
        has_own_unit = re.search(r"[:hms]", cell.lower())
        scale = 1.0 if has_own_unit or not unit or ":" in unit else _SECONDS_PER_UNIT.get(unit)
        if scale is None:
            raise BadValueError(
                f"the {key} is in {excerpt(unit)}, which is no known unit. "
                f'Head the column "{key} (s)", "{key} (ms)" or "{key} (min)"'
            )
        window.append(fields.within_limit(scale * times.parse_time(cell, marks), f"the {key}"))
    if window[0] >= window[1]:
        raise BadValueError(
            f"the end, {excerpt(row['end'])}, is not after the start, {excerpt(row['start'])}. "
            "Fix or remove the row"
        )
    return as_spans(window)
