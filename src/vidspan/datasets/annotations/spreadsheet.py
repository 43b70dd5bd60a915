"""Reading annotations from CSV and TSV tables of video, query, start and end."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.core import times
from vidspan.core.errors import BadValueError, excerpt, some_of, warn
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets import fields
from vidspan.datasets.example import Example
from vidspan.datasets.tables import Table, find_table, heading_key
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
# As labelling tools head them. These count only where none of the above is there.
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
_THREE_DECIMALS = re.compile(r"\d+([.,])\d{3}")


class _Column(NamedTuple):
    position: int
    unit: str


def read_spreadsheet(path: Path, text: str) -> list[Example] | None:
    """Rows with the same video and query become one example. None if no row names such columns."""
    if (table := find_table(path, text, _columns)) is None:
        return None
    columns = _columns(table.headings)
    rows = [
        (location, {key: cells[column.position] for key, column in columns.items()})
        for location, cells in table.rows()
    ]
    marks = _decimal_marks(table, columns, [row for _, row in rows])
    examples: dict[tuple[str, str], Example] = {}
    disagreeing = []
    for location, row in rows:
        with at(path, location):
            video = fields.text(row["video"], "the video")
            query = fields.sentence(row["query"], "the query")
            windows = _windows(row, columns, marks)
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


def _decimal_marks(
    table: Table, columns: dict[str, _Column], rows: list[dict[str, str]]
) -> set[str]:
    """Those that the times use, as far as the table shows."""
    cells = [row[key] for row in rows for key in ("start", "end") if row.get(key)]
    if marks := times.decimal_marks(cells):
        return marks
    if table.delimiter == "," and not any("," in cell for cell in cells):
        return {"."}  # where the decimal mark is a comma, spreadsheets use another delimiter
    # Programs write seconds to the millisecond. Among grouped thousands, some would be plain.
    matches = [_THREE_DECIMALS.fullmatch(cell) for cell in cells]
    if cells and all(matches) and _SECONDS_PER_UNIT.get(columns["start"].unit) == 1:
        return {match[1] for match in matches if match}
    return set()


def _columns(cells: list[str]) -> dict[str, _Column]:
    headings = []
    for index, cell in enumerate(cells):
        unit = _UNIT.search(heading_key(cell))
        name = re.sub(r"[\W_]", "", _UNIT.sub("", heading_key(cell)))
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


def _windows(row: dict[str, str], columns: dict[str, _Column], marks: set[str]) -> Floats | None:
    if "start" not in row:
        return None
    if not (row["start"] or row["end"]):
        return as_spans([])
    window = []
    for key in ("start", "end"):
        cell = row[key]
        if not cell:
            raise BadValueError(f"the {key} is empty. Give both times, or neither for no match")
        unit = columns[key].unit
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
