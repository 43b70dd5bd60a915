"""Selects: named, ordered collections of moments, in a SQLite file in the store."""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from vidspan.core.errors import ConflictError, NotFoundError, VidspanError, excerpt, reason, warn
from vidspan.core.files import FileState, read_versioned
from vidspan.core.limits import MAX_SELECTS
from vidspan.library.user_database import UserDatabase

FORMAT_VERSION = 2  # 1 was a JSON file for each collection
_TABLE = """CREATE TABLE collections
    (id TEXT PRIMARY KEY, name TEXT, revision INTEGER, moments TEXT)"""


def _new_id() -> str:
    return secrets.token_hex(10)


@dataclass(frozen=True)
class Select:
    sha256: str  # of the video, which finds it after a move
    video: str  # where it was
    start: float
    end: float
    query: str | None = None
    score: float | None = None
    said: str | None = None
    written: str | None = None
    id: str = field(default_factory=_new_id)


@dataclass(frozen=True)
class Collection:
    id: str
    name: str
    revision: int  # counts its changes
    moments: Sequence[Select]


class Selects:
    """Threads and processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "selects.sqlite"
        self._database = UserDatabase(self._file, FORMAT_VERSION, schema=[_TABLE])

    def state(self) -> object:
        """Something that changes whenever a collection does."""
        with suppress(VidspanError), self._transaction() as db:
            return db.execute("SELECT id, revision FROM collections ORDER BY id").fetchall()
        return FileState.at(self._file)

    def all(self) -> list[Collection]:
        with self._transaction(report=warn) as db:
            rows = db.execute("SELECT * FROM collections").fetchall()
            return sorted(map(_collection, rows), key=lambda one: one.name.casefold())

    def get(self, collection_id: str) -> Collection:
        with self._transaction() as db:
            return _at(db, collection_id, revision=None)

    def create(self, name: str) -> Collection:
        with self._transaction(is_writing=True) as db:
            _check_free(db, name)
            return _save(db, Collection(_new_id(), name, 1, []))

    def change(
        self, collection_id: str, revision: int | None, edit: Callable[[Collection], Collection]
    ) -> Collection:
        """Applies `edit`, unless a `revision` is given and the collection is no longer at it."""
        with self._transaction(is_writing=True) as db:
            new = edit(old := _at(db, collection_id, revision))
            if new.name.casefold() != old.name.casefold():
                _check_free(db, new.name)
            if len(new.moments) > MAX_SELECTS:
                raise VidspanError(f"A collection holds {MAX_SELECTS:,} moments. Start another.")
            return _save(db, replace(new, revision=old.revision + 1))

    def delete(self, collection_id: str, revision: int) -> None:
        with self._transaction(is_writing=True) as db:
            db.execute(
                "DELETE FROM collections WHERE id = ?", [_at(db, collection_id, revision).id]
            )

    @contextmanager
    def _transaction(
        self, *, is_writing: bool = False, report: Callable[[str], None] = lambda problem: None
    ) -> Iterator[sqlite3.Connection]:
        try:
            with self._database.transaction(is_writing=is_writing) as db:
                migrated = self._migrate(db, report)
                yield db
            for file in migrated if is_writing else ():
                file.unlink(missing_ok=True)
        except (sqlite3.Error, OSError) as error:
            raise VidspanError(
                f"{self._file}: the selects cannot be used ({reason(error)}). "
                "Check the free space and the permissions."
            ) from error

    def _migrate(self, db: sqlite3.Connection, report: Callable[[str], None]) -> list[Path]:
        """Returns the files of version 1 whose collections it now has."""
        migrated = []
        for file in self._folder.glob("*.json"):
            try:
                _save(db, _read_version_1(file), verb="INSERT OR IGNORE")
                migrated.append(file)
            except VidspanError as error:
                report(str(error))
        return migrated


def _read_version_1(file: Path) -> Collection:
    stored = read_versioned(file, 1)
    try:
        moments = [Select(**moment) for moment in stored["moments"]]
        return Collection(file.stem, stored["name"], stored["revision"], moments)
    except (KeyError, TypeError) as error:
        raise VidspanError(f"{file}: these selects are damaged. Mend or move the file.") from error


def _collection(row: Sequence[Any]) -> Collection:
    collection_id, name, revision, moments = row
    selects = [Select(**moment) for moment in json.loads(moments)]
    return Collection(collection_id, json.loads(name), revision, selects)


def _save(db: sqlite3.Connection, collection: Collection, verb: str = "REPLACE") -> Collection:
    # Texts are stored as JSON, as a path or a pasted name need not be Unicode.
    name, moments = map(json.dumps, (collection.name, list(map(asdict, collection.moments))))
    row = collection.id, name, collection.revision, moments
    db.execute(f"{verb} INTO collections VALUES (?, ?, ?, ?)", row)
    return collection


def _at(db: sqlite3.Connection, collection_id: str, revision: int | None) -> Collection:
    row = db.execute("SELECT * FROM collections WHERE id = ?", [collection_id]).fetchone()
    if row is None:
        raise NotFoundError("There is no such collection. It may have been deleted.")
    if revision not in (None, (collection := _collection(row)).revision):
        raise ConflictError(f"{excerpt(collection.name)} was changed elsewhere. Look at it again.")
    return collection


def _check_free(db: sqlite3.Connection, name: str) -> None:
    names = (json.loads(text) for (text,) in db.execute("SELECT name FROM collections"))
    if name.casefold() in map(str.casefold, names):
        raise ConflictError(f"There is a collection {excerpt(name)} already. Give another name.")
