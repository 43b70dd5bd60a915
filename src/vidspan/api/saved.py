"""Moments from a file: what `find --json` printed, or annotations."""

import json
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError
from vidspan.datasets import fields
from vidspan.datasets.annotations import read_annotations
from vidspan.datasets.text_files import BadValueError, at, read_text
from vidspan.exporting.selection import Cut


def read_moments(path: Path) -> list[Cut]:
    if (found := _as_results(read_text(path))) is not None:
        return _cuts_in(path, found)
    return [
        Cut(Path(example.video), start, end, query=example.query)
        for example in read_annotations(path)
        for start, end in ([] if example.windows is None else example.windows.tolist())
    ]


def piped_moments(content: bytes) -> list[Cut]:
    if (found := _as_results(content)) is None:
        raise VidspanError("Standard input has no moments. Pipe `vidspan find --json` into it.")
    return _cuts_in(Path("standard input"), found)


def _as_results(text: str | bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) and isinstance(found.get("moments"), list) else None


def _cuts_in(path: Path, found: dict[str, Any]) -> list[Cut]:
    cuts = []
    for number, moment in enumerate(found["moments"], 1):
        with at(path, f"moment {number}"):
            if not isinstance(moment, dict):
                raise BadValueError('this is not an object with "video", "start" and "end"')
            video = fields.required(moment, "video")
            if not (isinstance(video, str) and video):
                raise BadValueError('"video" is not a path')
            times = (fields.number(fields.required(moment, k), f'"{k}"') for k in ("start", "end"))
            score = (
                None if moment.get("score") is None else fields.number(moment["score"], '"score"')
            )
            query, said = (
                None if text is None else str(text)
                for text in (moment.get("query", found.get("query")), moment.get("said"))
            )
            start, end = times
            cuts.append(Cut(Path(video), start, end, None, score, query, said))
    return cuts
