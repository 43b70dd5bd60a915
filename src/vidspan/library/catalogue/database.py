"""The catalogue's SQLite file: shared between processes, and recreated if it is damaged."""

import errno
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import READ_ONLY_ERRORS
from vidspan.library.catalogue import full_text

_Result = TypeVar("_Result")
Work = Callable[[sqlite3.Connection], _Result]

# The statements that lead to each format version from the one before. Never alter a released one.
_MIGRATIONS = (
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
)
FORMAT_VERSION = len(_MIGRATIONS)
_TIMEOUT_SECONDS = 120
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_NOT_ALLOWED = (*READ_ONLY_ERRORS, errno.ENOTDIR, errno.EEXIST)


class Database:
    """Runs each call as one transaction on a new connection, so it is thread-safe.

    It uses a rollback journal, as a write-ahead log works neither on a network nor read-only.
    """

    def __init__(self, file: Path) -> None:
        self._file = self._original = file
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    def read(self, work: Work[_Result]) -> _Result:
        return self._run_or_recover(work, is_writing=False)

    def write(self, work: Work[_Result]) -> _Result:
        return self._run_or_recover(work, is_writing=True)

    def revision(self) -> str:
        """Returns a token that changes with every write, by any process."""
        return self.read(lambda db: str(db.execute("SELECT token FROM revision").fetchone()[0]))

    def check_writable(self) -> None:
        """Refuses a read-only catalogue, to which changes would not last."""
        self.write(lambda db: None)
        if self._temporary:
            raise VidspanError(
                f"{self._original.parent}: this store is read-only, so nothing can be removed "
                "from it. Run this as a user who may write to it."
            )

    def _run_or_recover(self, work: Work[_Result], *, is_writing: bool) -> _Result:
        try:
            try:
                return self._run(work, is_writing)
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the primary code
                if code in _DAMAGED:
                    self._quarantine()
                elif code == sqlite3.SQLITE_READONLY or self._is_in_a_read_only_folder():
                    self._work_on_a_copy()
                elif code != sqlite3.SQLITE_CANTOPEN:  # which is worth a second try
                    raise
            return self._run(work, is_writing)
        except (sqlite3.OperationalError, OSError) as error:
            raise VidspanError(
                f"{self._file}: the catalogue cannot be used ({reason(error)}). "
                "Free some space, or set VIDSPAN_HOME to another folder, and try again."
            ) from error

    def _run(self, work: Work[_Result], is_writing: bool) -> _Result:
        with suppress(OSError):  # SQLite then fails to open the file
            self._file.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self._file, _TIMEOUT_SECONDS, isolation_level=None)
        with closing(connection) as db:
            db.execute("PRAGMA secure_delete = ON")  # so that `forget` leaves no trace
            self._migrate(db)
            db.execute("BEGIN IMMEDIATE" if is_writing else "BEGIN")
            result = work(db)
            if is_writing:
                db.execute("UPDATE revision SET token = ?", [secrets.token_hex(8)])
            db.execute("COMMIT")
            return result

    def _migrate(self, db: sqlite3.Connection) -> None:
        if self._version(db) < FORMAT_VERSION:
            db.create_function("indexed_text", 1, lambda text: text and full_text.indexed(text))
            db.execute("BEGIN IMMEDIATE")
            for script in _MIGRATIONS[self._version(db) :]:  # another process may have been first
                for statement in script.split(";"):
                    db.execute(statement)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            db.execute("COMMIT")

    def _version(self, db: sqlite3.Connection) -> int:
        version: int = db.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise VidspanError(
                f"{self._file}: this catalogue has format version {version}, and this vidspan "
                f"reads up to {FORMAT_VERSION}. Upgrade vidspan."
            )
        return version

    def _is_in_a_read_only_folder(self) -> bool:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._file.parent).close()
        except OSError as error:
            return error.errno in _NOT_ALLOWED
        return False

    def _quarantine(self) -> None:
        warn(
            f"{self._file}: the catalogue is damaged, so it is recreated. "
            "Run `vidspan index` on your folders; nothing will be encoded again."
        )
        with suppress(FileNotFoundError):  # another process was quicker
            self._file.replace(self._file.with_suffix(".damaged"))

    def _work_on_a_copy(self) -> None:
        """Switches from a read-only catalogue to a temporary copy that lasts as long as `self`."""
        self._temporary = tempfile.TemporaryDirectory(prefix="vidspan-")
        copy = Path(self._temporary.name, self._file.name)
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.copyfile(self._file, copy)
        self._file = copy
