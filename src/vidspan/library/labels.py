"""Relevance labels, in a file that training reads directly: see `docs/guides/serve.md`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from vidspan.core.errors import BadValueError, VidspanError, reason
from vidspan.core.files import write_durably
from vidspan.core.spans import as_spans, iou
from vidspan.core.text import read_text
from vidspan.datasets import fields
from vidspan.datasets.text_files import at, json_records

FORMAT_VERSION, _VERSION_KEY = 1, "vidspan_labels"
_SAME_IOU = 0.5  # a verdict on a moment replaces those on moments that overlap it so much
Span = tuple[float, float]


@dataclass
class Entry:
    """The labels of one query in one video."""

    content: str  # the video's fingerprint, which finds it after a move
    query: str
    video: str
    duration: float
    accepted: list[Span] = field(default_factory=list)
    rejected: list[Span] = field(default_factory=list)
    others: dict[str, Any] = field(default_factory=dict)  # extra keys that the user added

    def withdraw(self, span: Span) -> None:
        for spans in (self.accepted, self.rejected):
            is_same = iou(as_spans(spans), np.array(span)) >= _SAME_IOU
            spans[:] = [old for old, same in zip(spans, is_same, strict=True) if not same]


class Labels:
    """The labels file. A file lock lets threads and processes share it."""

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()

    def entries(self) -> list[Entry]:
        if not self.file.exists() or not self.file.stat().st_size:
            return []
        entries = []
        for place, record in json_records(self.file, read_text(self.file)):
            with at(self.file, place):
                entries.append(_entry(record))
        return entries

    def set(
        self, about: Entry, span: Span, is_match: bool | None, instead_of: Span | None
    ) -> Entry:
        """Stores a verdict, or withdraws it if None. `instead_of` is the span being corrected."""
        with self._editing() as entries:
            key = about.content, about.query
            entry = next((e for e in entries if (e.content, e.query) == key), None)
            if entry is None:
                entries.append(entry := about)
            entry.video = about.video
            for old in filter(None, (span, instead_of)):
                entry.withdraw(old)
            if is_match is not None:
                (entry.accepted if is_match else entry.rejected).append(span)
        return entry

    def follow(self, paths: Mapping[str, str]) -> None:
        """Updates the paths of videos that have moved. `paths` maps fingerprints to paths."""

        def has_moved(entry: Entry) -> bool:
            return entry.content in paths and not Path(entry.video).exists()

        if any(map(has_moved, self.entries())):
            with self._editing() as entries:
                for entry in filter(has_moved, entries):
                    entry.video = paths[entry.content]

    @contextmanager
    def _editing(self) -> Iterator[list[Entry]]:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.file.with_name(f".{self.file.name}.lock")):
                yield (entries := self.entries())
                lines = (json.dumps(_record(e)) + "\n" for e in entries if e.accepted or e.rejected)
                write_durably(self.file, "".join(lines).encode())
        except OSError as error:
            raise VidspanError(
                f"{self.file}: the label cannot be saved ({reason(error)}). "
                "Free some space, or give another file with --labels."
            ) from error


def _entry(record: dict[str, Any]) -> Entry:
    others = dict(record)
    if (version := others.pop(_VERSION_KEY, None)) is None:
        raise BadValueError("`vidspan serve` did not write this. Give --labels a file of its own")
    if fields.number(version, f'"{_VERSION_KEY}"') > FORMAT_VERSION:
        raise BadValueError(f"these labels have format version {version}. Upgrade vidspan")
    content, query, video = (str(fields.required(record, k)) for k in ("sha256", "query", "vid"))
    accepted, rejected = (
        [(start, end) for start, end in fields.windows(record.get(key, []), f'"{key}"').tolist()]
        for key in ("relevant_windows", "rejected_windows")
    )
    duration = fields.duration(fields.required(record, "duration"))
    return Entry(content, query, video, duration, accepted, rejected, others)


def _record(entry: Entry) -> dict[str, Any]:
    return entry.others | {
        "query": entry.query,
        "vid": entry.video,
        "duration": entry.duration,
        "relevant_windows": sorted(entry.accepted),
        "rejected_windows": sorted(entry.rejected),
        "sha256": entry.content,
        _VERSION_KEY: FORMAT_VERSION,
    }
