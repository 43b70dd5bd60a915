"""The catalogue's SQLite file: shared between processes, and begun anew if it is damaged."""

import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from vidspan.core.errors import VidspanError, reason, warn

_Result = TypeVar("_Result")
Work = Callable[[sqlite3.Connection], _Result]

FORMAT_VERSION = 1
_TABLES = (
    """files (path BLOB PRIMARY KEY, state TEXT, has_settled INTEGER, anchor TEXT, content TEXT,
        problem TEXT, speech_state TEXT, lines TEXT) WITHOUT ROWID""",
    """streams (id INTEGER PRIMARY KEY, content TEXT, name TEXT, state TEXT, seconds REAL,
        rows INTEGER, damage TEXT, UNIQUE (content, name))""",
    "revision (token TEXT)",
)
_WORDS = "words USING fts5(text, tokenize='porter unicode61 remove_diacritics 2')"
_PATIENCE_SECONDS = 120
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_READ_ONLY = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)


class Database:
    """Each piece of work is one transaction on a connection of its own, so threads may share this.

    It has a rollback journal, as a write-ahead log works neither on a network nor read-only.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self._stand_in: tempfile.TemporaryDirectory[str] | None = None

    def read(self, work: Work[_Result]) -> _Result:
        return self._mending(work, is_writing=False)

    def write(self, work: Work[_Result]) -> _Result:
        return self._mending(work, is_writing=True)

    def revision(self) -> str:
        """Changes with every write, by any process."""
        return self.read(lambda db: str(db.execute("SELECT token FROM revision").fetchone()[0]))

    def _mending(self, work: Work[_Result], *, is_writing: bool) -> _Result:
        try:
            try:
                return self._run(work, is_writing)
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
                if code in _DAMAGED:
                    self._set_aside()
                elif code in _READ_ONLY:
                    self._work_on_a_copy()
                else:
                    raise
            return self._run(work, is_writing)
        except (sqlite3.OperationalError, OSError) as error:
            raise VidspanError(
                f"{self._file}: the catalogue cannot be used ({reason(error)}). "
                "Make room, or set VIDSPAN_HOME to another folder."
            ) from error

    def _run(self, work: Work[_Result], is_writing: bool) -> _Result:
        with suppress(OSError):  # SQLite then fails to open the file
            self._file.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._file, _PATIENCE_SECONDS, isolation_level=None)
        with closing(connection) as db:
            self._check_format(db)
            db.execute("PRAGMA secure_delete = ON")  # so that what is forgotten is gone
            db.execute("BEGIN IMMEDIATE" if is_writing else "BEGIN")
            result = work(db)
            if is_writing:
                db.execute("UPDATE revision SET token = ?", [secrets.token_hex(8)])
            db.execute("COMMIT")
            return result

    def _check_format(self, db: sqlite3.Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise VidspanError(
                f"{self._file}: this catalogue has format version {version}, and this vidspan "
                f"reads up to {FORMAT_VERSION}. Upgrade vidspan."
            )
        if version == 0:
            db.execute("BEGIN IMMEDIATE")  # another process may be here too
            for table in _TABLES:
                db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            db.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {_WORDS}")
            db.execute("INSERT OR IGNORE INTO revision (rowid, token) VALUES (1, '')")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            db.execute("COMMIT")

    def _set_aside(self) -> None:
        warn(
            f"{self._file}: the catalogue is damaged, so it is begun anew. "
            "Run `vidspan index` on your folders; nothing will be encoded again."
        )
        with suppress(FileNotFoundError):  # another process was quicker
            self._file.replace(self._file.with_suffix(".damaged"))

    def _work_on_a_copy(self) -> None:
        """For a store that is read-only. The copy lasts as long as this object."""
        self._stand_in = tempfile.TemporaryDirectory(prefix="vidspan-")
        copy = Path(self._stand_in.name, self._file.name)
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.copyfile(self._file, copy)
        self._file = copy
