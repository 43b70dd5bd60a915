"""Transactions on the SQLite files that hold the user's own work: selects and labels."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.core.permissions import new_file_mode

_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class UserDatabase:
    """Threads and processes may share the file. It is made by the first change."""

    file: Path
    version: int  # of its format
    schema: Sequence[str]  # the statements that fill a new file

    @contextmanager
    def transaction(self, *, is_writing: bool) -> Iterator[sqlite3.Connection]:
        """Reading works on a copy in memory, so that a read-only store opens too."""
        if is_writing:
            self._create()
        with _connect(self.file if is_writing else ":memory:") as db:
            if not is_writing and self._exists():
                with _connect(self.file) as stored:
                    stored.backup(db)
            db.execute("BEGIN IMMEDIATE")
            self._prepare(db)
            yield db
            db.execute("COMMIT")

    def peek(self, query: str) -> list[tuple[object, ...]] | None:
        """A query's rows, without the cost of a copy. None if the file cannot answer it yet."""
        with suppress(sqlite3.Error):
            if self._exists():
                with _connect(self.file) as db:
                    return db.execute(query).fetchall()
        return None

    def _exists(self) -> bool:
        return os.path.exists(self.file)  # noqa: PTH110 (Path's may raise)

    def _create(self) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite would make it readable by all
            self.file.touch(new_file_mode(self.file.parent), exist_ok=False)

    def _prepare(self, db: sqlite3.Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > self.version:
            raise VidspanError(f"{self.file}: its format version is {version}. Upgrade vidspan.")
        if version == 0:
            for statement in self.schema:
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {self.version}")


def _connect(file: Path | str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, _TIMEOUT_SECONDS, isolation_level=None))
