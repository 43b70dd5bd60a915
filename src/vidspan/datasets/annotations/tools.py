"""The exports of two labelling tools: the VGG Image Annotator (VIA 3) and Label Studio."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from vidspan.core.errors import BadValueError, excerpt, some_of, warn
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.datasets import fields
from vidspan.datasets.annotations.spreadsheet import DELIMITERS
from vidspan.datasets.example import Example
from vidspan.datasets.fields import Record
from vidspan.datasets.text_files import at, json_records

_VIA_HEADER = re.compile(r"(?im)^(?=.*# CSV_HEADER = ).*\bfile_list\b.*")
_VIA_ATTRIBUTES = re.compile(r"^# ATTRIBUTE = (\{.*\})\s*$", re.MULTILINE)
_VIA_PROJECT = re.compile(r'\s*\{\s*"project"\s*:\s*\{\s*"pid"')
_LABEL_STUDIO = re.compile(r'"annotations"\s*:\s*\[|"annotation_id"\s*:')
_VIA_UNNAMED = "_DEFAULT"  # the timeline that VIA starts with


class _Segment(NamedTuple):
    place: str
    video: str
    query: str
    times: Any  # start and end, unless it marks a frame or a shape


def read_tool_export(path: Path, text: str) -> list[Example] | None:
    """Returns None if neither tool wrote the file."""
    head = text[:100_000]
    if _VIA_HEADER.search(head):
        return _examples(path, _via_table(path, text))
    if _VIA_PROJECT.match(head):
        return _examples(path, _via_project(path, text))
    if head.lstrip().startswith(("[", "{")) and _LABEL_STUDIO.search(head) and '"vid"' not in head:
        return _examples(path, _label_studio(path, text))
    return None


def _examples(path: Path, segments: Iterable[_Segment]) -> list[Example]:
    windows, others = dict[tuple[str, str], list[list[float]]](), []
    for place, video, query, times in segments:
        if not (query and isinstance(times, list) and len(times) == 2):
            others.append(place)
            continue
        with at(path, place):
            key = fields.text(video, "the video"), fields.text(query, "the label")
            windows.setdefault(key, []).extend(fields.windows([times], "its span").tolist())
    if others:
        warn(f"{path}: what is no named span of time is left out, at {some_of(others)}.")
    return [
        Example(number, query, video, windows=fields.pairs(spans, "its spans"))
        for number, ((video, query), spans) in enumerate(windows.items())
    ]


def _via_table(path: Path, text: str) -> Iterator[_Segment]:
    header, described = _VIA_HEADER.search(text), _VIA_ATTRIBUTES.search(text)
    assert header
    with _expecting(path, "its ATTRIBUTE line", "VIA"):
        attributes = json.loads(described[1]) if described else {}
    delimiter = max(DELIMITERS, key=header[0].count)  # a spreadsheet may have saved it since
    table = io.StringIO(text[header.start() :])
    rows = csv.DictReader(table, delimiter=delimiter, skipinitialspace=True)
    rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
    above, place = text.count("\n", 0, header.start()), "its rows"
    with _expecting(path, place, "VIA"):
        for row in (row for row in rows if any(row.values())):
            with _expecting(path, place := f"line {above + rows.line_num}", "VIA"):
                if "temporal_coordinates" in row:
                    times = json.loads(row["temporal_coordinates"])
                else:
                    times = [float(row[f"temporal_segment_{side}"]) for side in ("start", "end")]
                query = _via_query(json.loads(row["metadata"]), attributes)
                yield _Segment(place, json.loads(row["file_list"])[0], query, times)


def _via_project(path: Path, text: str) -> Iterator[_Segment]:
    for _, project in json_records(path, text):
        with _expecting(path, "", "VIA"):
            for name, item in project["metadata"].items():
                file = project["file"][str(project["view"][item["vid"]]["fid_list"][0])]
                query = _via_query(item["av"], project["attribute"])
                yield _Segment(f"segment {name}", file["fname"], query, item["z"])


def _via_query(values: Record, attributes: Record) -> str:
    """Joins a segment's attributes. A choice is stored as its number, or several with commas."""
    texts = []
    for name, value in values.items():
        options = attributes.get(name, {}).get("options") or {}
        is_choice = attributes.get(name, {}).get("type") != 1 and options
        texts += [options.get(n, n) for n in str(value).split(",")] if is_choice else [str(value)]
    return ", ".join(text for text in texts if text and text != _VIA_UNNAMED)


def _label_studio(path: Path, text: str) -> Iterator[_Segment]:
    for place, task in json_records(path, text):
        with _expecting(path, place, "Label Studio"):
            if "annotations" in task:
                done = (one for one in task["annotations"] if not one.get("was_cancelled"))
                results = [result for one in done for result in one["result"]]
                regions: dict[object, Record] = {}
                for number, result in enumerate(results):  # a region's text shares its id
                    regions.setdefault(result.get("id", number), {}).update(result.get("value", {}))
                data, values = task["data"], list(regions.values())
            else:  # JSON-MIN
                lists = (value for value in task.values() if isinstance(value, list))
                data, values = task, [v for items in lists for v in items if isinstance(v, dict)]
            video = _video_in(data)
            for value in values:
                if "ranges" in value:
                    raise BadValueError(
                        "TimelineLabels are in frames, of a rate that the file does not give. "
                        "Make a table of video, query, start and end, in seconds"
                    )
                times = [value[side] for side in ("start", "end") if side in value]
                for query in value.get("text") or value.get("labels") or [""]:
                    yield _Segment(place, video, query, times)


def _video_in(data: Record) -> str:
    """The name of the task's video, without what Label Studio puts before that of an upload."""
    for address in map(urlsplit, map(str, data.values())):
        name = parse_qs(address.query).get("d", [unquote(address.path)])[0]  # local files
        if PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES:
            if name.startswith(("/data/upload/", "upload/")):
                return re.sub(r"^[0-9a-f]{8}-", "", PurePosixPath(name).name)
            return PurePosixPath(name).name if address.scheme else name
    raise BadValueError(f"none of {excerpt(list(data))} names a video. Export a video project")


@contextmanager
def _expecting(path: Path, place: str, tool: str) -> Iterator[None]:
    with at(path, place):
        try:
            yield
        except KeyError as error:
            raise BadValueError(f"{error} is missing. Export it from {tool} again") from None
        except (ValueError, TypeError, IndexError, AttributeError, csv.Error):
            raise BadValueError(f"this is not as {tool} writes it. Export it again") from None
