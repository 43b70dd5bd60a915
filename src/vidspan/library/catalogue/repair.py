"""Proves a catalogue damaged, and saves what is intact in it."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from vidspan.library.catalogue import schema
from vidspan.library.catalogue.schema import (
    FILE_COLUMNS,
    LINE_BITS,
    STREAM_COLUMNS,
    DamagedRowError,
)

# These say that the system failed, and nothing about the file.
_PASSING = {
    getattr(sqlite3, f"SQLITE_{name}")
    for name in ("BUSY", "LOCKED", "IOERR", "FULL", "CANTOPEN", "PERM", "READONLY", "PROTOCOL")
}
_COLUMNS = """SELECT m.name, c.name, c.type, c.pk
    FROM sqlite_master AS m, pragma_table_info(m.name) AS c WHERE m.type = 'table'"""
_FILES = f"SELECT {FILE_COLUMNS}, crc FROM files"
_STREAMS = f"SELECT id, {STREAM_COLUMNS}, crc FROM streams"


def code_of(error: Exception) -> int:
    """SQLite's primary result code, or 0."""
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF


def is_passing(error: Exception) -> bool:
    return code_of(error) in _PASSING or isinstance(error, OSError | MemoryError)


def is_sound(db: sqlite3.Connection) -> bool:
    """Reads the whole catalogue. It raises if that fails for a reason that may pass."""
    with _until_damage():
        schema.migrate(db)
        if db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            return False
        if not _new_columns() <= set(db.execute(_COLUMNS)):
            return False
        for row in db.execute(_FILES):
            schema.verified(row)
        for row in db.execute(_STREAMS):
            schema.verified(row[1:])
        try:
            db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        except sqlite3.OperationalError as error:
            if code_of(error) != sqlite3.SQLITE_READONLY:  # it changes nothing, but may not run
                raise
        db.execute("SELECT text, pair FROM words WHERE words MATCH 'a' ORDER BY rank LIMIT 1")
        return len(db.execute("SELECT token FROM revision").fetchall()) == 1
    return False


@cache
def _new_columns() -> frozenset[object]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as new:
        schema.migrate(new)
        return frozenset(new.execute(_COLUMNS))


def salvage(damaged: sqlite3.Connection, target: Path) -> None:
    """Writes a new catalogue with the rows that are intact.

    Lines of text have no checksum. So streams lose their state, and indexing reads them again.
    """
    with closing(sqlite3.connect(target, isolation_level=None)) as db:
        schema.migrate(db)
        db.execute("BEGIN")
        for row in _rows(damaged, _FILES):
            with suppress(DamagedRowError):
                schema.verified(row)
                db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        for number, *row in _rows(damaged, _STREAMS):
            with suppress(DamagedRowError, sqlite3.IntegrityError):
                content, name, _, *rest = schema.verified(row)
                values = number, *schema.with_checksum(content, name, "null", *rest)
                db.execute("INSERT INTO streams VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", values)
        # From FTS5's own table of the texts, which needs none of its index.
        add_line = "INSERT INTO words (rowid, text, pair) SELECT ?, ?, ? FROM streams WHERE id = ?"
        for line in _rows(damaged, f"SELECT id, c0, c1, id >> {LINE_BITS} FROM words_content"):
            with suppress(sqlite3.IntegrityError):
                db.execute(add_line, line)
        db.execute("UPDATE revision SET token = hex(randomblob(8))")
        db.execute("COMMIT")


def _rows(db: sqlite3.Connection, query: str) -> Iterator[Sequence[Any]]:
    db.text_factory = lambda text: text.decode(errors="replace")
    with _until_damage():
        yield from db.execute(query)


@contextmanager
def _until_damage() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, DamagedRowError, UnicodeError) as error:
        if is_passing(error):
            raise
