"""Label Studio's JSON and JSON-MIN."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

from vidspan.core.errors import BadValueError, excerpt
from vidspan.core.files import VIDEO_SUFFIXES, distinct_endings
from vidspan.datasets.annotations.tools.segments import HEAD, Segment, expecting
from vidspan.datasets.fields import Record
from vidspan.datasets.text_files import json_records

_SIGN = re.compile(r'"annotations"\s*:\s*\[|"annotation_id"\s*:')
_UPLOAD = re.compile(r"(/data/)?upload/")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # which Label Studio puts before a file's name


def read(path: Path, text: str) -> list[Segment] | None:
    head = text[:HEAD]
    if not (head.lstrip().startswith(("[", "{")) and _SIGN.search(head) and '"vid"' not in head):
        return None
    segments = list(_segments(path, text))
    names = _names({segment.video for segment in segments})
    return [segment._replace(video=names[segment.video]) for segment in segments]


def _segments(path: Path, text: str) -> Iterator[Segment]:
    for place, task in json_records(path, text):
        with expecting(path, place, "Label Studio"):
            video = _address_in(task["data"] if "annotations" in task else task)
            for value in _regions(task):
                if "ranges" in value:
                    raise BadValueError(
                        "TimelineLabels are in frames, of a rate that the file does not give. "
                        "Make a table of video, query, start and end, in seconds"
                    )
                times = [value[side] for side in ("start", "end") if side in value]
                for query in value.get("text") or value.get("labels") or [""]:
                    yield Segment(place, video, query, times)


def _regions(task: Record) -> list[Record]:
    if "annotations" not in task:  # JSON-MIN
        lists = (value for value in task.values() if isinstance(value, list))
        return [item for items in lists for item in items if isinstance(item, dict)]
    done = (one for one in task["annotations"] if not one.get("was_cancelled"))
    regions: dict[object, Record] = {}
    for number, result in enumerate(result for one in done for result in one["result"]):
        # A region's text shares its id.
        regions.setdefault(result.get("id", number), {}).update(result.get("value", {}))
    return list(regions.values())


def _address_in(data: Record) -> str:
    """Where the task's video is: a path, or a URL without its query."""
    for url in map(urlsplit, map(str, data.values())):
        name = parse_qs(url.query).get("d", [unquote(url.path)])[0]  # `d` names a local file
        if PurePosixPath(name).suffix.lower() in VIDEO_SUFFIXES:
            is_remote = url.scheme and not _UPLOAD.match(name)
            return f"{url.scheme}://{url.netloc}/{name.lstrip('/')}" if is_remote else name
    raise BadValueError(f"none of {excerpt(list(data))} names a video. Export a video project")


def _names(addresses: set[str]) -> dict[str, str]:
    """Shortens URLs and uploads to their files' names, as far as that keeps them apart."""
    names = distinct_endings([address for address in addresses if "://" in address], "/")
    uploads = {a: PurePosixPath(a).name for a in addresses if _UPLOAD.match(a)}
    counts = Counter(_UPLOAD_PREFIX.sub("", name) for name in uploads.values())
    for address, name in uploads.items():
        names[address] = own if counts[own := _UPLOAD_PREFIX.sub("", name)] == 1 else name
    return {address: names.get(address, address) for address in addresses}
