"""ELAN's tab-delimited text: a row for each annotation, or a column for each tier."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from vidspan.core.errors import VidspanError
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.datasets.annotations.tools.segments import HEAD, Segment, expecting, seconds_in
from vidspan.datasets.tables import Table, find_table, read_rows

_MEDIA = re.compile(r'^"?#(file:.+?) -- offset: (-?\d+),', re.MULTILINE)
_TIME_HEADING = re.compile(r"(begin time|end time|duration) - (.+)")
_SECONDS_PER_UNIT = {"ss.msec": 1.0, "msec": 0.001, "hh:mm:ss.ms": 1.0}
_FILE_HEADINGS = "file", "file name", "filename", "file path", "media file"
_NOT_TIERS = *_FILE_HEADINGS, "tier", "participant", "annotator", ""
_CLOCK = r"\d\d:\d\d:\d\d\.\d{3}"
# Without headings: the tier, perhaps a participant, and then the start and the end.
_PLAIN_ROW = re.compile(
    rf'(?:"?#file:.*\n+)*[^\t\n]+\t(?:[^\t\n]*\t)?{_CLOCK}\t(?:.*\t)?{_CLOCK}\t'
)
_ANNOTATION_ID = re.compile(r"\s*\[a\d+\]$")


def read(path: Path, text: str) -> Iterator[Segment] | None:
    if table := find_table(path, text, _unit_in):
        is_a_spreadsheet = {"video", "query"} & set(map(str.lower, table.headings))
        return None if is_a_spreadsheet else _headed(table)
    # A table with a video in its first column is a spreadsheet that lacks its header.
    is_of_a_video = Path(text.partition("\t")[0][-20:]).suffix.lower() in VIDEO_SUFFIXES
    return _plain(path, text) if _PLAIN_ROW.match(text[:HEAD]) and not is_of_a_video else None


def _unit_in(headings: list[str]) -> str | None:
    """One in which both times are given."""
    names = set(map(str.lower, headings))
    units = (u for u in _SECONDS_PER_UNIT if {f"begin time - {u}", f"end time - {u}"} <= names)
    return next(units, None)


def _headed(table: Table) -> Iterator[Segment]:
    media, unit = _media_of(table.path, table.text), _unit_in(table.headings)
    assert unit
    names = [heading.lower() for heading in table.headings]
    tiers = [n for n, name in enumerate(names) if name == "annotation"] or [
        n for n, name in enumerate(names) if not (name in _NOT_TIERS or _TIME_HEADING.match(name))
    ]
    files = [names.index(name) for name in _FILE_HEADINGS if name in names]
    sides = [names.index(f"{side} time - {unit}") for side in ("begin", "end")]
    for place, cells in table.rows():
        with expecting(table.path, place, "ELAN"):
            times = [round(seconds_in(cells[n]) * _SECONDS_PER_UNIT[unit], 3) for n in sides]
        video = _video(table.path, media, [cells[n] for n in files])
        # A tier's cell is blank wherever only another tier has an annotation.
        for value in [cells[n] for n in tiers if cells[n]] or [""]:
            yield Segment(place, video, _ANNOTATION_ID.sub("", value), times)


def _plain(path: Path, text: str) -> Iterator[Segment]:
    media = _media_of(path, text)
    for place, cells in read_rows(path, text, "\t"):
        if cells[0].startswith("#file:"):
            continue
        with expecting(path, place, "ELAN"):
            # The start, the end and perhaps the duration are each given in the same formats.
            clocks = [n for n, cell in enumerate(cells) if re.fullmatch(_CLOCK, cell)]
            value, *files = cells[clocks[-1] + clocks[1] - clocks[0] :] or [""]
            times = [seconds_in(cells[n]) for n in clocks[:2]]
        yield Segment(place, _video(path, media, files), _ANNOTATION_ID.sub("", value), times)


def _media_of(path: Path, text: str) -> str:
    """The name of the first video that the lines above the table list, if any."""
    for url, offset in _MEDIA.findall(text[:HEAD]):
        if (file := PureWindowsPath(unquote(url))).suffix.lower() in VIDEO_SUFFIXES:
            if int(offset):
                raise VidspanError(
                    f"{path}: its video has an offset of {offset} ms, and the file does not say "
                    "whether the times include it. Export it with the offset added to the times, "
                    "and without the lines on its media."
                )
            return file.name
    return ""


def _video(path: Path, media: str, files: list[str]) -> str:
    """An annotation file is usually named after its video, and an export after that."""
    file = next(filter(None, files), "")
    if Path(file).suffix.lower() in VIDEO_SUFFIXES:
        return file
    return media or PureWindowsPath(file or path.name).stem
