"""Selects: named, ordered collections of moments. Each is a JSON file in the store."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from vidspan.core.errors import ConflictError, NotFoundError, VidspanError, excerpt, warn
from vidspan.core.files import FileState, read_versioned, write_versioned, writing_to
from vidspan.core.limits import MAX_SELECTS

FORMAT_VERSION = 1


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
        self._folder = folder

    def state(self) -> object:
        """Something that changes whenever a collection does."""
        return [(file.name, FileState.at(file)) for file in sorted(self._folder.glob("*.json"))]

    def all(self) -> list[Collection]:
        found = []
        for file in self._folder.glob("*.json"):
            try:
                with suppress(NotFoundError):
                    found.append(self.get(file.stem))
            except VidspanError as error:
                warn(str(error))
        return sorted(found, key=lambda collection: collection.name.casefold())

    def get(self, collection_id: str) -> Collection:
        if not (file := self._file(collection_id)).exists():
            raise NotFoundError("There is no such collection. It may have been deleted.")
        stored = read_versioned(file, FORMAT_VERSION)
        try:
            moments = [Select(**moment) for moment in stored["moments"]]
            return Collection(collection_id, stored["name"], stored["revision"], moments)
        except (KeyError, TypeError) as error:
            raise VidspanError(
                f"{file}: these selects are damaged. Mend or move the file."
            ) from error

    def create(self, name: str) -> Collection:
        with self._locked():
            self._check_free(name)
            return self._save(Collection(_new_id(), name, 1, []))

    def change(
        self, collection_id: str, revision: int | None, edit: Callable[[Collection], Collection]
    ) -> Collection:
        """Applies `edit`, unless a `revision` is given and the collection is no longer at it."""
        with self._locked():
            new = edit(old := self._at(collection_id, revision))
            if new.name.casefold() != old.name.casefold():
                self._check_free(new.name)
            if len(new.moments) > MAX_SELECTS:
                raise VidspanError(f"A collection holds {MAX_SELECTS:,} moments. Start another.")
            return self._save(replace(new, revision=old.revision + 1))

    def delete(self, collection_id: str, revision: int) -> None:
        with self._locked():
            self._file(self._at(collection_id, revision).id).unlink()

    def _at(self, collection_id: str, revision: int | None) -> Collection:
        if revision not in (None, (collection := self.get(collection_id)).revision):
            raise ConflictError(
                f"{excerpt(collection.name)} was changed elsewhere. Look at it again."
            )
        return collection

    def _check_free(self, name: str) -> None:
        if any(other.name.casefold() == name.casefold() for other in self.all()):
            raise ConflictError(
                f"There is a collection {excerpt(name)} already. Give another name."
            )

    def _save(self, collection: Collection) -> Collection:
        stored = {key: value for key, value in asdict(collection).items() if key != "id"}
        write_versioned(self._file(collection.id), FORMAT_VERSION, stored, durably=True)
        return collection

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with writing_to(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / ".lock"):
                yield

    def _file(self, collection_id: str) -> Path:
        return self._folder / f"{collection_id}.json"
