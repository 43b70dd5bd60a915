"""The catalogue's tables, their migrations, and the checksum that each row carries."""

import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any

from vidspan.library.catalogue import full_text

LINE_BITS = 24  # a rowid in `words` is the stream's id, then the line's number in these bits
FILE_COLUMNS = "path, state, has_settled, anchor, content, problem, links, recording"
STREAM_COLUMNS = "content, name, state, seconds, rows, damage, is_linked"
# The statements that lead to each format version from the one before. Never alter a released one.
MIGRATIONS = (
    """CREATE TABLE files (path BLOB PRIMARY KEY, state TEXT, has_settled INTEGER, anchor TEXT,
        content TEXT, problem TEXT, speech_state TEXT, lines TEXT) WITHOUT ROWID;
    CREATE TABLE streams (id INTEGER PRIMARY KEY, content TEXT, name TEXT, state TEXT,
        seconds REAL, rows INTEGER, damage TEXT, UNIQUE (content, name));
    CREATE VIRTUAL TABLE words USING fts5(text, tokenize='porter unicode61 remove_diacritics 2');
    CREATE TABLE revision (token TEXT);
    INSERT INTO revision VALUES ('')""",
    """ALTER TABLE files RENAME TO old;
    CREATE TABLE files (path BLOB PRIMARY KEY, state TEXT, has_settled INTEGER, anchor TEXT,
        content TEXT, problem TEXT, links TEXT) WITHOUT ROWID;
    INSERT INTO files SELECT path, state, has_settled, anchor, content, problem,
        printf('{"lines": ["%s", "%s"]}', speech_state, lines) FROM old;
    DROP TABLE old;
    ALTER TABLE streams ADD COLUMN is_linked INTEGER;
    UPDATE streams SET is_linked = name LIKE 'lines-%'""",
    """ALTER TABLE words RENAME TO old;
    CREATE VIRTUAL TABLE words USING fts5(text, pair,
        tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'");
    INSERT INTO words (rowid, text, pair)
        SELECT old.rowid, indexed_text(old.text), indexed_text(old.text || ' ' || next.text)
        FROM old LEFT JOIN old AS next ON next.rowid = old.rowid + 1;
    DROP TABLE old""",
    "ALTER TABLE files ADD COLUMN recording TEXT DEFAULT 'null'",
    "CREATE INDEX files_by_content ON files (content)",
    """ALTER TABLE files ADD COLUMN crc INTEGER;
    UPDATE files SET crc =
        checksum(path, state, has_settled, anchor, content, problem, links, recording)""",
    """ALTER TABLE streams ADD COLUMN crc INTEGER;
    UPDATE streams SET crc = checksum(content, name, state, seconds, rows, damage, is_linked)""",
    # Chinese is indexed in Simplified characters, and `recording` has two more fields.
    """UPDATE words SET text = indexed_text(text), pair = indexed_text(pair)
        WHERE text || ifnull(pair, '') GLOB '*[\u3400-\U0003ffff]*'""",
)
FORMAT_VERSION = len(MIGRATIONS)


class DamagedRowError(Exception):
    """A row is not what was written. SQLite itself notices only damage to its structure."""


class LaterVersionError(Exception):
    """Its argument is the version."""


def checksum(*values: object) -> int:
    return zlib.crc32(ascii(values).encode())


def with_checksum(*values: object) -> tuple[object, ...]:
    """The values must have the types that SQLite returns, so no bool, nor int for a real."""
    return *values, checksum(*values)


def verified(row: Sequence[Any]) -> Sequence[Any]:
    """Returns a row's values without the last, which is their checksum."""
    if checksum(*(values := row[:-1])) != row[-1]:
        raise DamagedRowError
    return values


def migrate(db: sqlite3.Connection) -> None:
    if _version(db) < FORMAT_VERSION:
        db.create_function("indexed_text", 1, lambda text: text and full_text.indexed(text))
        db.create_function("checksum", -1, checksum)
        db.execute("BEGIN IMMEDIATE")
        for script in MIGRATIONS[_version(db) :]:  # another process may have been first
            for statement in script.split(";"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        db.execute(f"PRAGMA application_id = {FORMAT_VERSION}")  # a copy, which shows damage
        db.execute("COMMIT")


def _version(db: sqlite3.Connection) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version != FORMAT_VERSION:
        (copy,) = db.execute("PRAGMA application_id").fetchone()
        if version < 0 or (copy == FORMAT_VERSION and (version ^ copy).bit_count() == 1):
            raise DamagedRowError
        if version > FORMAT_VERSION:
            raise LaterVersionError(version)
    return version
