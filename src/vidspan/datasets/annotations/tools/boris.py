"""BORIS's aggregated events. Their times run on through all of an observation's media files."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

from vidspan.core.errors import BadValueError, VidspanError, excerpt
from vidspan.datasets.annotations.tools.segments import Segment, expecting, seconds_in
from vidspan.datasets.tables import Table, find_table, heading_key

_AGGREGATED = {"observation id", "behavior", "start (s)", "stop (s)"}
_TABULAR = {"time", "media file path", "behavior", "status"}, {"time", "behavior", "behavior type"}
_MEDIA_HEADINGS = "media file name", "media file"  # since version 8, and before it
_FIRST_PLAYER = "player #1:"

_Row = dict[str, str]


def read(path: Path, text: str) -> Iterator[Segment] | None:
    def table_with(*alternatives: set[str]) -> Table | None:
        return find_table(
            path, text, lambda cells: any(one <= {*map(heading_key, cells)} for one in alternatives)
        )

    if table := table_with(_AGGREGATED):
        return _segments(table)
    if table_with(*_TABULAR):
        raise VidspanError(
            f"{path}: these are BORIS's tabular events, with starts and stops in separate rows. "
            "Export the aggregated events."
        )
    return None


def _segments(table: Table) -> Iterator[Segment]:
    first_files: dict[str, str] = {}  # by observation
    for place, row in table.records():
        with expecting(table.path, place, "BORIS"):
            if row.get("behavior type") == "POINT":
                yield Segment(place, "", row["behavior"], None)
                continue
            offset = float(row.get("time offset (s)", "").replace(",", ".") or 0)
            start, end = (seconds_in(row[key]) - offset for key in ("start (s)", "stop (s)"))
            files = _listed_files(row) or _only_file(row, first_files)
            if not (parts := list(_parts(start, end, files))):
                raise BadValueError(
                    "this event does not lie within the observation's media. Export an "
                    "observation whose times count from the start of its first file"
                )
            for video, times in parts:
                yield Segment(place, video, row["behavior"], times)


def _listed_files(row: _Row) -> list[tuple[str, float]]:
    """The first player's files, with their lengths in seconds. Older versions list none."""
    if not row.get("source", "").startswith(_FIRST_PLAYER):
        return []
    names, lengths = (
        row[key].removeprefix(_FIRST_PLAYER).partition("|")[0].split(";")
        for key in ("source", "media duration (s)")
    )
    return list(zip(names, map(seconds_in, lengths), strict=True))


def _only_file(row: _Row, first_files: dict[str, str]) -> list[tuple[str, float]]:
    name = next((row[key] for key in _MEDIA_HEADINGS if key in row), "")
    if name in ("", "NA", "LIVE"):
        raise BadValueError("this observation has no media file. Export those that have one")
    if first_files.setdefault(observation := row["observation id"], name) != name:
        raise BadValueError(
            f"the times of {excerpt(observation)} run on through several media files, whose "
            "lengths this export leaves out. Export it from a current version of BORIS"
        )
    return [(name, float("inf"))]


def _parts(
    start: float, end: float, files: list[tuple[str, float]]
) -> Iterator[tuple[str, list[float]]]:
    """An event's span in each file that it crosses."""
    edges = accumulate((length for _, length in files), initial=0.0)
    for (name, _), (first, last) in zip(files, pairwise(edges), strict=True):
        if first < end and start < last:
            yield name, [round(max(start, first) - first, 3), round(min(end, last) - first, 3)]
