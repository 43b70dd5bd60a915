"""The catalogue's SQLite file: shared between processes, and repaired if it is damaged."""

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
from vidspan.core.files import READ_ONLY_ERRORS, FileState, atomic_file
from vidspan.core.permissions import HOW_TO_SHARE, PRIVATE_FILE
from vidspan.library.catalogue import repair, schema

_Result = TypeVar("_Result")
Work = Callable[[sqlite3.Connection], _Result]

_TIMEOUT_SECONDS = 120
_TRIES = 3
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

    def check(self, max_bytes: float) -> None:
        """Repairs damage that no query has met, unless the file is larger than `max_bytes`."""
        if (state := FileState.at(self._file)) and state.size <= max_bytes:
            self.revision()  # which migrates it
            try:
                self._repair_if_damaged()
            except (sqlite3.Error, OSError) as error:
                raise self._unusable(error) from error

    def _run_or_recover(self, work: Work[_Result], *, is_writing: bool) -> _Result:
        try:
            for _ in range(_TRIES - 1):
                try:
                    return self._run(work, is_writing)
                except Exception as error:
                    if not self._recover(error):
                        raise
            return self._run(work, is_writing)
        except schema.LaterVersionError as error:
            raise VidspanError(
                f"{self._file}: this catalogue has format version {error}, and this vidspan "
                f"reads up to {schema.FORMAT_VERSION}. Upgrade vidspan."
            ) from None
        except (sqlite3.OperationalError, OSError) as error:
            raise self._unusable(error) from error

    def _recover(self, error: Exception) -> bool:
        """Returns whether another try is worthwhile."""
        if not repair.is_passing(error):
            return self._repair_if_damaged()
        code = repair.code_of(error)
        if code == sqlite3.SQLITE_READONLY and self._temporary:  # so its header forbids writing
            self._file, self._temporary = self._original, None
            self._repair()
        elif code == sqlite3.SQLITE_READONLY or self._is_in_a_read_only_folder():
            self._work_on_a_copy()
        else:
            return code == sqlite3.SQLITE_CANTOPEN
        return True

    def _unusable(self, error: Exception) -> VidspanError:
        remedy = "Free some space, or set VIDSPAN_HOME to another folder, and try again."
        if isinstance(error, PermissionError):
            remedy = HOW_TO_SHARE
        return VidspanError(
            f"{self._file}: the catalogue cannot be used ({reason(error)}). {remedy}"
        )

    def _connect(self) -> closing[sqlite3.Connection]:
        with suppress(OSError):  # SQLite then fails to open the file
            self._file.parent.mkdir(parents=True, exist_ok=True)
        return closing(sqlite3.connect(self._file, _TIMEOUT_SECONDS, isolation_level=None))

    def _run(self, work: Work[_Result], is_writing: bool) -> _Result:
        with self._connect() as db:
            db.execute("PRAGMA secure_delete = ON")  # so that `forget` leaves no trace
            schema.migrate(db)
            db.execute("BEGIN IMMEDIATE" if is_writing else "BEGIN")
            result = work(db)
            if is_writing:
                db.execute("UPDATE revision SET token = ?", [secrets.token_hex(8)])
            db.execute("COMMIT")
            return result

    def _repair_if_damaged(self) -> bool:
        with self._connect() as db:
            if repair.is_sound(db):
                return False
        self._repair()
        return True

    def _repair(self) -> None:
        if self._is_in_a_read_only_folder():
            self._work_on_a_copy()
        with atomic_file(self._file) as repaired, self._connect() as damaged:
            repaired.touch(PRIVATE_FILE)
            repair.salvage(damaged, repaired)
            shutil.copymode(self._file, repaired)
        warn(
            f"{self._original}: the catalogue was damaged, so it is recreated from what was "
            "intact. Run `vidspan index` on your folders; nothing will be encoded again."
        )

    def _is_in_a_read_only_folder(self) -> bool:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._file.parent).close()
        except OSError as error:
            return error.errno in _NOT_ALLOWED
        return False

    def _work_on_a_copy(self) -> None:
        """Switches from a read-only catalogue to a temporary copy that lasts as long as `self`."""
        self._temporary = tempfile.TemporaryDirectory(prefix="vidspan-")
        copy = Path(self._temporary.name, self._file.name)
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.copyfile(self._file, copy)
        self._file = copy
