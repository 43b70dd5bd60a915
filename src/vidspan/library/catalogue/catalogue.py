"""The catalogue of video files and their streams. `docs/internals/store.md` has the format."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from vidspan.core.files import FileState
from vidspan.core.recording import Recording
from vidspan.library.catalogue import full_text
from vidspan.library.catalogue.database import Database
from vidspan.library.catalogue.schema import (
    FILE_COLUMNS,
    LINE_BITS,
    STREAM_COLUMNS,
    verified,
    with_checksum,
)
from vidspan.library.files.drives import Anchor
from vidspan.streams.spec import StreamSpec

CATALOGUE = "catalogue.sqlite"
_FILE = ", ".join(f"files.{column}" for column in (*FILE_COLUMNS.split(", "), "crc"))
_STREAM = ", ".join(f"streams.{column}" for column in (*STREAM_COLUMNS.split(", "), "crc"))


class Link(NamedTuple):
    """Links a path to its file of a stream that also depends on sidecar files."""

    digest: str  # of the sidecars, when the stream was encoded
    name: str  # empty if the video has no such stream
    notes: Sequence[str] = ()  # for the user, on what was passed over or read in part


class FileEntry(NamedTuple):
    path: str  # absolute
    state: FileState
    has_settled: bool  # otherwise it may have changed since, without its state showing it
    anchor: Anchor
    content: str = ""  # its fingerprint, unless it has a problem
    problem: str = ""  # why it cannot be used
    links: Mapping[str, Link] = {}  # by kind of stream
    recording: Recording | None = None  # None until its tags are read


class StreamEntry(NamedTuple):
    """The catalogue's record of one stream file."""

    content: str
    name: str
    state: FileState | None  # of that file, when it was last found intact
    seconds: float = 0.0
    rows: int = 0
    damage: str = ""  # of the video
    is_linked: bool = False  # if so, it is needed only while a path links to it

    @property
    def key(self) -> int:
        """The id in the vector index. It is a hash, so it survives a rebuilt catalogue."""
        return stream_key(self.content, self.name)


def stream_key(content: str, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{content}/{name}".encode()).digest()[:8]) >> 1


@dataclass
class Listing:
    files: dict[str, FileEntry] = field(default_factory=dict)
    # By content, and then by name.
    streams: dict[str, dict[str, StreamEntry]] = field(default_factory=lambda: defaultdict(dict))

    def first_of(self, file: FileEntry, names: Iterable[str]) -> StreamEntry | None:
        entries = self.streams.get(file.content, {})
        return next((entries[name] for name in names if name in entries), None)

    def linked(self, file: FileEntry, kind: str) -> StreamEntry | None:
        return self.first_of(file, [file.links[kind].name]) if kind in file.links else None

    def entry(self, file: FileEntry, stream: StreamSpec) -> StreamEntry | None:
        names = stream.readable_names()
        return self.first_of(file, names) if names else self.linked(file, stream.kind)


class Catalogue:
    def __init__(self, home: Path) -> None:
        self._database = Database(home / CATALOGUE)
        self.revision, self.check_writable = self._database.revision, self._database.check_writable
        self.check = self._database.check

    def listing(self, within: Collection[str] | None = None) -> Listing:
        """Lists the files at or under these paths, or all of them."""
        return self._listing(_conditions(within))

    def copies(self, content: str) -> Listing:
        """Lists the files that have this content."""
        return self._listing([("content = ?", [content])])

    def scan(
        self,
        within: Collection[str] | None,
        stream: StreamSpec,
        visit: Callable[[str, StreamEntry], None],
    ) -> None:
        """Visits each file's path with each of its entries of a stream. Nothing is held."""
        names = stream.readable_names()
        choice = f"IN ({', '.join('?' * len(names))})" if names else "= json_extract(links, ?)"
        query = f"SELECT path, {_STREAM} FROM files "
        query += f"CROSS JOIN streams USING (content) WHERE name {choice}"
        chosen = names or [f'$."{stream.kind}"[1]']

        def read(db: sqlite3.Connection) -> None:
            for condition, values in _conditions(within):
                for path, *row in db.execute(f"{query} AND ({condition})", [*chosen, *values]):
                    content, name, _, *rest = verified(row)
                    visit(os.fsdecode(path), StreamEntry(content, name, None, *rest))

        self._database.read(read)

    def paths(self, within: Collection[str] | None) -> list[str]:
        """Lists the usable files."""
        query = "SELECT path FROM files WHERE content != '' AND ({})"

        def read(db: sqlite3.Connection) -> list[str]:
            found = (db.execute(query.format(c), values) for c, values in _conditions(within))
            return list(dict.fromkeys(os.fsdecode(path) for rows in found for (path,) in rows))

        return self._database.read(read)

    def states(self, within: Collection[str] | None) -> dict[str, FileState]:
        """Maps each file to the state in which it was indexed. It is quicker than `listing`."""
        query = "SELECT path, state FROM files WHERE {}"

        def read(db: sqlite3.Connection) -> dict[str, FileState]:
            found = (db.execute(query.format(c), values) for c, values in _conditions(within))
            rows = chain.from_iterable(found)
            return {os.fsdecode(path): FileState(*json.loads(state)) for path, state in rows}

        return self._database.read(read)

    def streams(self) -> list[StreamEntry]:
        """Lists all streams, including those that no file refers to any more."""
        query = f"SELECT {_STREAM} FROM streams"
        return self._database.read(lambda db: list(map(_stream, db.execute(query))))

    def record(self, files: Sequence[FileEntry], streams: dict[StreamEntry, Sequence[str]]) -> None:
        """Adds or replaces files, and streams with their texts for the full-text index."""

        def write(db: sqlite3.Connection) -> None:
            db.executemany(f"REPLACE INTO files VALUES (?{', ?' * 8})", map(_row, files))
            for stream, lines in streams.items():
                _drop(db, stream)
                sizes = json.dumps(stream.state), float(stream.seconds), int(stream.rows)
                values = with_checksum(*stream[:2], *sizes, stream.damage, int(stream.is_linked))
                added = db.execute(f"INSERT INTO streams VALUES (NULL{', ?' * 8})", values)
                first = (added.lastrowid or 0) << LINE_BITS
                texts = list(map(full_text.indexed, lines))
                pairs = [f"{a} {b}" for a, b in pairwise(texts)]
                rows = ((n, *row) for n, row in enumerate(zip_longest(texts, pairs), first))
                db.executemany("INSERT INTO words (rowid, text, pair) VALUES (?, ?, ?)", rows)

        if files or streams:
            self._database.write(write)

    def remove(self, paths: Collection[str] = (), streams: Collection[StreamEntry] = ()) -> None:
        def write(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM files WHERE path = ?", ([os.fsencode(p)] for p in paths))
            if sum(_drop(db, stream) for stream in streams):
                db.execute("INSERT INTO words (words) VALUES ('optimize')")  # purges deleted text

        if paths or streams:
            self._database.write(write)

    def lines_matching(
        self, expression: str, among: Collection[tuple[str, str]], count: int
    ) -> list[tuple[str, str, int]]:
        """Returns the best matches as (content, name, line), `among` (content, name) pairs."""
        query = f"""
            SELECT content, name, words.rowid % {2**LINE_BITS} FROM words
            JOIN streams ON id = words.rowid >> {LINE_BITS}
            WHERE words MATCH ? AND is_among(content, name)
            ORDER BY rank, content, words.rowid LIMIT ?"""

        def read(db: sqlite3.Connection) -> list[tuple[str, str, int]]:
            db.create_function("is_among", 2, lambda *stream: stream in among)
            return db.execute(query, [expression, count]).fetchall()

        return self._database.read(read)

    def lines_containing(
        self, parts: Sequence[str], among: Collection[tuple[str, str]]
    ) -> list[tuple[str, str, int]]:
        """Scans for the lines that have any of these strings once their spaces are removed."""
        query = f"""
            SELECT content, name, words.rowid % {2**LINE_BITS} FROM streams CROSS JOIN words
            ON words.rowid >= id << {LINE_BITS} AND words.rowid < (id + 1) << {LINE_BITS}
            WHERE content = ? AND name = ?
            AND ({" OR ".join(["instr(replace(text, ' ', ''), ?)"] * len(parts))})"""
        return self._database.read(
            lambda db: [row for stream in among for row in db.execute(query, [*stream, *parts])]
        )

    def _listing(self, conditions: Iterable[tuple[str, Sequence[object]]]) -> Listing:
        query = f"SELECT {_FILE}, {_STREAM} FROM files LEFT JOIN streams USING (content)"
        each = list(conditions)

        def read(db: sqlite3.Connection) -> Listing:
            found = Listing()
            for condition, values in each:
                for row in db.execute(f"{query} WHERE {condition} ORDER BY path", values):
                    file = _file(*verified(row[:9]))
                    found.files[file.path] = file
                    if row[10] is not None:
                        found.streams[file.content][row[10]] = _stream(row[9:])
            return found

        return self._database.read(read)


def _conditions(within: Collection[str] | None) -> Iterator[tuple[str, list[bytes]]]:
    if within is None:
        yield "1", []
    for path in within or ():
        start = os.fsencode(path.rstrip(os.sep) + os.sep)
        end = start[:-1] + bytes([start[-1] + 1])
        yield "path = ? OR (path > ? AND path < ?)", [os.fsencode(path), start, end]


def _row(file: FileEntry) -> tuple[object, ...]:
    # A problem is stored as JSON too, as it quotes a path, which need not be Unicode.
    state, anchor, *rest = map(json.dumps, (file.state, file.anchor, *file[5:]))
    path = os.fsencode(file.path)
    return with_checksum(path, state, int(file.has_settled), anchor, file.content, *rest)


def _file(
    path: bytes, state: str, has_settled: int, anchor: str, content: str, *rest: str
) -> FileEntry:
    stat, drive, why, linked, tags = json.loads(f"[{','.join((state, anchor, *rest))}]")
    linked, recording = (
        {kind: Link(*link) for kind, link in linked.items()},
        tags and Recording(*tags),
    )
    fields = FileState(*stat), bool(has_settled), Anchor(*drive), content, why, linked, recording
    return FileEntry(os.fsdecode(path), *fields)


def _stream(row: Sequence[Any]) -> StreamEntry:
    content, name, state, *rest = verified(row)
    return StreamEntry(content, name, (stat := json.loads(state)) and FileState(*stat), *rest)


def _drop(db: sqlite3.Connection, stream: StreamEntry) -> int:
    """Deletes a stream and its lines, and returns the number of lines."""
    found = db.execute("SELECT id FROM streams WHERE content = ? AND name = ?", stream[:2])
    if (row := found.fetchone()) is None:
        return 0
    db.execute("DELETE FROM streams WHERE id = ?", row)
    bounds = row[0] << LINE_BITS, (row[0] + 1) << LINE_BITS
    return db.execute("DELETE FROM words WHERE rowid >= ? AND rowid < ?", bounds).rowcount
