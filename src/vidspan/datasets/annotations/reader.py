"""Reading any annotation file. The format is detected from the content, not the name."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.core.text import read_own_text, read_text
from vidspan.datasets.annotations import charades, highlights, json_formats, spreadsheet
from vidspan.datasets.annotations.labels import VERSION_KEY
from vidspan.datasets.annotations.tools.reader import read_tool_export
from vidspan.datasets.example import Example

_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}\']|\s*\[\s*\]\s*$')
_CHARADES = re.compile(r"^\S+[ \t]+\S+[ \t]+[^\s#]+[ \t]*##", re.MULTILINE)
_TVSUM = re.compile(r"\s*\S+\t\w+\t[1-5](,[1-5]){9}")


def read_annotations(path: Path, *, clip_ends: bool = True) -> list[Example]:
    """Reads a file's examples. `clip_ends` clips windows to their video's duration."""
    examples = _without_empty_windows(path, _read(path), clip_ends)
    if not examples:
        raise VidspanError(f"{path}: there are no annotations in the file. Add some.")
    if repeated := [qid for qid, n in Counter(str(e.qid) for e in examples).items() if n > 1]:
        raise VidspanError(f'{path}: each "qid" must be unique, but {some_of(repeated)} is not.')
    return examples


def _read(path: Path) -> list[Example]:
    if path.is_dir():
        return highlights.read_youtube_folder(path)
    text = read_text(path, report=(guesses := list[str]()).append)
    head = text[:10_000]
    if f'"{VERSION_KEY}"' in head:
        return json_formats.read_json(path, read_own_text(path))
    for guess in guesses:
        warn(guess)
    if (exported := read_tool_export(path, text)) is not None:
        return exported
    if _JSON.match(head):
        return json_formats.read_json(path, text)
    if _TVSUM.match(head):
        return highlights.read_tvsum_tsv(path, text)
    if (tabled := spreadsheet.read_spreadsheet(path, text)) is not None:
        return tabled
    if _CHARADES.search(head):
        return charades.read_charades(path, text)
    if re.search(r'^\s*\{"', head, re.MULTILINE):  # JSON Lines with a broken first line
        return json_formats.read_json(path, text)
    raise VidspanError(
        f"{path}: this is not a known annotation format. Give JSON Lines, a benchmark's own file, "
        "or a table with a header row that names the columns video, query, start and end."
    )


def _without_empty_windows(path: Path, examples: list[Example], clip_ends: bool) -> list[Example]:
    """Drops the few benchmark windows that end before they start, or start after the video."""
    kept, affected = [], []
    for example in examples:
        limit = (clip_ends and example.duration) or np.inf
        if example.windows is None or all(0 <= a < b <= limit for a, b in example.windows.tolist()):
            kept.append(example)
            continue
        windows = np.clip(example.windows, 0, limit)
        is_valid = windows[:, 0] < windows[:, 1]
        if not is_valid.all():
            affected.append(example.qid)
        if is_valid.any():
            kept.append(replace(example, windows=windows[is_valid]))
    if affected:
        warn(
            f"{path}: windows that do not end after they start, within the video, are left out "
            f"(qid {some_of(affected)})."
        )
    return kept
