"""Relevance labels: verdicts on a span of a video, or on all of it, for a query."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from vidspan.core.errors import ConflictError, excerpt
from vidspan.datasets.annotations.labels import Entry, Key, Span
from vidspan.library.label_database import LabelDatabase

Verdict = Literal["accept", "reject", "absent", "complete"]
OF_A_VIDEO = ("absent", "complete")  # nothing in it matches; nothing does but what is accepted
_ENTRY_DIGITS, _SPAN_DIGITS = 16, 8


class Label(NamedTuple):
    about: Entry  # for its video and its query
    verdict: Verdict
    span: Span  # or the whole video

    @property
    def id(self) -> str:
        """A digest of all that it says. So an edit gives a new id, and an old one is stale."""
        span = () if self.verdict in OF_A_VIDEO else map(float, self.span)
        return _digest(self.about.key, _ENTRY_DIGITS) + _digest([self.verdict, *span], _SPAN_DIGITS)


def labels_in(entry: Entry) -> Iterator[Label]:
    yield from (Label(entry, "accept", span) for span in entry.accepted)
    yield from (Label(entry, "reject", span) for span in entry.rejected)
    if entry.is_absent:
        yield Label(entry, "absent", (0.0, entry.duration))
    if entry.is_complete:
        yield Label(entry, "complete", (0.0, entry.duration))


class Labels:
    """`file` is their JSON Lines export. Threads and processes may share it."""

    def __init__(self, file: Path) -> None:
        self._database = LabelDatabase(file)
        self.file = self._database.export_file
        self.state = self._database.state
        self.export, self.export_or_warn = self._database.export, self._database.export_or_warn
        self._keys: dict[str, Key] = {}  # by the start of an id

    def entries(self) -> list[Entry]:
        with self._database.reading() as entries:
            return list(entries.values())

    def get(self, label_id: str) -> Label:
        with self._database.reading() as entries:
            return self._find(entries, label_id)

    def change(self, old_id: str | None, new: Label | None) -> None:
        """Adds, edits or deletes one label, and touches no other."""
        with self._database.editing() as (entries, changed):
            if old_id is not None:
                old = self._find(entries, old_id)
                changed[old.about.key] = _without(old.about, old)
            if new is not None:
                key = self._keys[new.id[:_ENTRY_DIGITS]] = new.about.key
                entry = changed.get(key, entries.get(key, _blank(new.about)))
                _refuse_contradiction(entry, new)
                changed[key] = _with(entry, new)
            # "No others" says nothing once the last match is gone.
            for key, entry in changed.items():
                if not entry.accepted:
                    changed[key] = replace(entry, is_complete=False)

    def follow(self, paths: Mapping[str, str]) -> None:
        """Updates the paths of videos that have moved. `paths` maps fingerprints to paths."""

        def has_moved(entry: Entry) -> bool:
            is_elsewhere = paths.get(entry.content, entry.video) != entry.video
            return is_elsewhere and not Path(entry.video).exists()

        if any(map(has_moved, self.entries())):
            with self._database.editing() as (entries, changed):
                for entry in filter(has_moved, entries.values()):
                    changed[entry.key] = replace(entry, video=paths[entry.content])

    def _find(self, entries: dict[Key, Entry], label_id: str) -> Label:
        if (start := label_id[:_ENTRY_DIGITS]) not in self._keys:
            known = set(self._keys.values())
            self._keys |= {_digest(key, _ENTRY_DIGITS): key for key in entries.keys() - known}
        entry = entries.get(self._keys.get(start, ("", "")))
        for label in labels_in(entry) if entry else ():
            if label.id == label_id:
                return label
        raise ConflictError("This label was changed or deleted elsewhere. Look at it again.")


def _blank(entry: Entry) -> Entry:
    return Entry(entry.content, entry.query, entry.video, entry.duration)


def _with(entry: Entry, label: Label) -> Entry:
    entry = replace(entry, video=label.about.video)
    if label.verdict == "absent":
        return replace(entry, accepted=(), is_absent=True)
    if label.verdict == "complete":
        return replace(entry, is_complete=True)
    if label.verdict == "accept":
        return replace(
            entry, accepted=tuple(sorted({*entry.accepted, label.span})), is_absent=False
        )
    return replace(entry, rejected=tuple(sorted({*entry.rejected, label.span})))


def _without(entry: Entry, label: Label) -> Entry:
    if label.verdict == "absent":
        return replace(entry, is_absent=False)
    if label.verdict == "complete":
        return replace(entry, is_complete=False)
    if label.verdict == "accept":
        return replace(entry, accepted=tuple(s for s in entry.accepted if s != label.span))
    return replace(entry, rejected=tuple(s for s in entry.rejected if s != label.span))


def _refuse_contradiction(entry: Entry, new: Label) -> None:
    if new.verdict == "complete" and not entry.accepted:
        raise ConflictError(f"Accept a match for {excerpt(entry.query)} in this video first.")
    for old in labels_in(entry):
        verdicts = {old.verdict, new.verdict}
        if verdicts == {"accept", "absent"} or (
            verdicts == {"accept", "reject"} and old.span == new.span
        ):
            said = {"accept": "a match", "reject": "wrong", "absent": "not in this video"}
            where = f" at {old.span[0]:g} s" * (old.verdict != "absent")
            raise ConflictError(
                f"Another label for {excerpt(entry.query)} says {said[old.verdict]}{where}. "
                "Change or delete it first."
            )


def _digest(value: object, digits: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:digits]
