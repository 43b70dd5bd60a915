"""Reads moments from a file: the output of `find --json`, or annotations."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vidspan.api.selection import Selection, curves_for
from vidspan.core.errors import BadValueError, VidspanError
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.core.progress import Progress
from vidspan.core.text import read_text
from vidspan.datasets import fields
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.text_files import at
from vidspan.exporting.selection import Cut
from vidspan.library.labelled_videos import with_their_videos
from vidspan.media.cutting import VideoSpan


def read_selection(
    source: str, spans: Sequence[tuple[float, float]], model: str | None, progress: Progress
) -> Selection:
    """Reads `source`: a video with `spans`, a file of moments, or "-" for standard input."""
    if spans:
        cuts = [Cut(Path(source), *span) for span in spans]
    elif Path(source).suffix.lower() in VIDEO_SUFFIXES:
        raise VidspanError(f"{source}: this is a video. Give its moments with --span START END.")
    else:
        cuts = _piped(sys.stdin.buffer.read()) if source == "-" else _read(Path(source), progress)
    return Selection(cuts, curves_for(cuts, model, progress))


def _read(path: Path, progress: Progress) -> list[Cut]:
    if (found := _as_results(read_text(path))) is not None:
        return _all_cuts(path, found)
    return [
        Cut(Path(example.video), start, end, query=example.query)
        for example in with_their_videos(read_annotations(path), None, progress, may_be_gone=True)
        for start, end in ([] if example.windows is None else example.windows.tolist())
    ]


def _piped(content: bytes) -> list[Cut]:
    if (found := _as_results(content)) is None:
        raise VidspanError("Standard input has no moments. Pipe `vidspan find --json` into it.")
    return _all_cuts(Path("standard input"), found)


def _as_results(text: str | bytes) -> list[dict[str, Any]] | None:
    """Parses the JSON of one search, or one line of it for each query."""
    for parts in ([text], text.splitlines()):
        with suppress(ValueError, RecursionError):
            found = [json.loads(part) for part in parts if part.strip()]
            if found and all(
                isinstance(f, dict) and isinstance(f.get("moments"), list) for f in found
            ):
                return found
    return None


def _all_cuts(path: Path, searches: list[dict[str, Any]]) -> list[Cut]:
    cuts = (cut for found in searches for cut in _cuts_in(path, found))
    return [replace(cut, is_of_a_batch=len(searches) > 1) for cut in cuts]


def _cuts_in(path: Path, found: dict[str, Any]) -> list[Cut]:
    cuts = []
    for number, moment in enumerate(found["moments"], 1):
        with at(path, f"moment {number}"):
            span, parts = _span_in(moment), moment.get("parts") or []
            if not isinstance(parts, list):
                raise BadValueError('"parts" is not a list')
            score, peak = (
                None if moment.get(key) is None else fields.number(moment[key], f'"{key}"')
                for key in ("score", "peak")
            )
            texts = (
                moment.get("query", found.get("query")),
                moment.get("said"),
                moment.get("written"),
            )
            query, said, written = (None if text is None else str(text) for text in texts)
            cut = Cut(
                span.video,
                span.start,
                span.end,
                parts=tuple(map(_span_in, parts)),
                score=score,
                query=query,
                said=said,
                written=written,
                peak=peak,
                verified=moment.get("verified") is True,
                **described(moment),
            )
            cuts.append(cut)
    return cuts


class _Description(BaseModel):
    matched: tuple[str, ...] = ()
    region: tuple[float, float, float, float] | None = None
    recorded: datetime | None = None
    camera: str | None = None
    copies: tuple[str, ...] = ()
    accepted: bool = False


def described(moment: dict[str, Any]) -> dict[str, Any]:
    """The fields of a moment in JSON that an export only passes on."""
    try:
        known = {key: value for key, value in moment.items() if value is not None}
        return dict(_Description.model_validate(known))
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        raise BadValueError(f'"{name}" is not as `find --json` writes it') from None


def _span_in(moment: Any) -> VideoSpan:
    if not isinstance(moment, dict):
        raise BadValueError('this is not an object with "video", "start" and "end"')
    video = fields.required(moment, "video")
    if not (isinstance(video, str) and video):
        raise BadValueError('"video" is not a path')
    start, end = (fields.number(fields.required(moment, k), f'"{k}"') for k in ("start", "end"))
    return VideoSpan(Path(video), start, end)
