"""Which files the library has, and what is stored of each. `docs/store.md` has the format."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from vidspan.library import words
from vidspan.library.database import Database
from vidspan.library.drives import Anchor
from vidspan.library.fingerprint import State

_LINE_BITS = 24  # a line's number in the table of words is its stream's id and then these bits
_STREAM_COLUMNS = "content, name, streams.state, seconds, rows, damage"


class File(NamedTuple):
    path: str  # absolute
    state: State
    has_settled: bool  # otherwise it may have changed since, without its state showing it
    anchor: Anchor
    content: str = ""  # its fingerprint, unless it has a problem
    problem: str = ""  # why it cannot be used
    speech_state: str = ""  # of what its lines were read from; empty if they never were
    lines: str = ""  # the name of their stream, if there are any


class Stream(NamedTuple):
    """One file of the store."""

    content: str
    name: str
    state: State | None  # of that file, when it was last found whole
    seconds: float = 0.0
    rows: int = 0
    damage: str = ""  # of the video

    @property
    def key(self) -> int:
        """Its number in the vector index, which so depends on nothing in the catalogue."""
        digest = hashlib.sha256(f"{self.content}/{self.name}".encode()).digest()
        return int.from_bytes(digest[:8]) >> 1


@dataclass
class Listing:
    files: dict[str, File] = field(default_factory=dict)
    # By content, and then by name.
    streams: dict[str, dict[str, Stream]] = field(default_factory=lambda: defaultdict(dict))

    def first_of(self, file: File, names: Iterable[str]) -> Stream | None:
        own = self.streams.get(file.content, {})
        return next((own[name] for name in names if name in own), None)


class Catalogue:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / "catalogue.sqlite")
        self.revision = self._database.revision

    def listing(self, within: Collection[str] | None = None) -> Listing:
        """The files at or under these paths, or all of them."""
        query = f"SELECT files.*, {_STREAM_COLUMNS} FROM files LEFT JOIN streams USING (content)"

        def read(db: sqlite3.Connection) -> Listing:
            found = Listing()
            for condition, values in _conditions(within):
                for row in db.execute(f"{query} WHERE {condition} ORDER BY path", values):
                    file = _file(*row[:8])
                    found.files[file.path] = file
                    if row[9] is not None:
                        found.streams[file.content][row[9]] = _stream(*row[8:])
            return found

        return self._database.read(read)

    def has_any(self, within: Collection[str]) -> bool:
        return bool(self.listing(within).files)

    def streams(self) -> list[Stream]:
        """Also those that no file has any more."""
        query = f"SELECT {_STREAM_COLUMNS} FROM streams"
        return self._database.read(lambda db: [_stream(*row) for row in db.execute(query)])

    def record(self, files: Sequence[File], streams: dict[Stream, Sequence[str]]) -> None:
        """With each stream, the lines that are said in it."""

        def write(db: sqlite3.Connection) -> None:
            db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", map(_row, files))
            for stream, lines in streams.items():
                _drop(db, stream)
                values = (*stream[:2], json.dumps(stream.state), *stream[3:])
                added = db.execute("INSERT INTO streams VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)
                first = (added.lastrowid or 0) << _LINE_BITS
                numbered = enumerate(map(words.indexed, lines), first)
                db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", numbered)

        if files or streams:
            self._database.write(write)

    def remove(self, paths: Collection[str] = (), streams: Collection[Stream] = ()) -> None:
        def write(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM files WHERE path = ?", ([os.fsencode(p)] for p in paths))
            if sum(_drop(db, stream) for stream in streams):
                db.execute("INSERT INTO words (words) VALUES ('optimize')")  # or it keeps them

        if paths or streams:
            self._database.write(write)

    def lines_matching(
        self, expression: str, among: Collection[tuple[str, str]], count: int
    ) -> list[tuple[str, str, int]]:
        """The best matches, as content, name and line number. `among` has the first two."""
        query = f"""
            SELECT content, name, words.rowid % {2**_LINE_BITS} FROM words
            JOIN streams ON id = words.rowid >> {_LINE_BITS}
            WHERE words MATCH ? AND is_among(content, name)
            ORDER BY rank, content, words.rowid LIMIT ?"""

        def read(db: sqlite3.Connection) -> list[tuple[str, str, int]]:
            db.create_function("is_among", 2, lambda *stream: stream in among)
            return db.execute(query, [expression, count]).fetchall()

        return self._database.read(read)


def _conditions(within: Collection[str] | None) -> Iterator[tuple[str, list[bytes]]]:
    if within is None:
        yield "1", []
    for path in within or ():
        start = os.fsencode(path.rstrip(os.sep) + os.sep)
        end = start[:-1] + bytes([start[-1] + 1])
        yield "path = ? OR (path > ? AND path < ?)", [os.fsencode(path), start, end]


def _row(file: File) -> tuple[object, ...]:
    # A problem is stored as JSON too, as it quotes a path, which need not be Unicode.
    state, anchor, problem = map(json.dumps, (file.state, file.anchor, file.problem))
    speech = file.speech_state, file.lines
    return os.fsencode(file.path), state, file.has_settled, anchor, file.content, problem, *speech


def _file(path: bytes, state: str, has_settled: int, anchor: str, *texts: str) -> File:
    content, problem, speech_state, lines = texts
    place = State(*json.loads(state)), bool(has_settled), Anchor(*json.loads(anchor))
    return File(os.fsdecode(path), *place, content, json.loads(problem), speech_state, lines)


def _stream(content: str, name: str, state: str, *rest: Any) -> Stream:
    return Stream(content, name, (noted := json.loads(state)) and State(*noted), *rest)


def _drop(db: sqlite3.Connection, stream: Stream) -> int:
    """Gives the number of lines that went with it."""
    found = db.execute("SELECT id FROM streams WHERE content = ? AND name = ?", stream[:2])
    if (row := found.fetchone()) is None:
        return 0
    db.execute("DELETE FROM streams WHERE id = ?", row)
    bounds = row[0] << _LINE_BITS, (row[0] + 1) << _LINE_BITS
    return db.execute("DELETE FROM words WHERE rowid >= ? AND rowid < ?", bounds).rowcount
