"""Knowing a video by its content."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from vidspan.core.errors import VideoError
from vidspan.core.files import check_file, write_atomically
from vidspan.core.progress import Progress
from vidspan.media.container import unreadable

_NOTE_VERSION = 1
_BLOCK_BYTES = 4 * 2**20
# File times can be this coarse, so a younger file may change again without its times showing it.
SETTLED_SECONDS = 2.0


class State(NamedTuple):
    """Changes whenever a file does: programs can set a modification time back, but not ctime.

    The inode is no part of it, as FAT drives get new ones each time that they are plugged in.
    """

    size: int
    modified: int  # nanoseconds
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> Self:
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    @classmethod
    def at(cls, path: str | Path) -> Self | None:
        try:
            return cls.of(os.stat(path))  # noqa: PTH116 (making a Path costs more than the call)
        except (OSError, ValueError):
            return None

    @property
    def has_settled(self) -> bool:
        # A camera's clock may be far ahead, which says nothing of a change to come.
        return abs(time.time() - self.changed / 1e9) >= SETTLED_SECONDS

    def holds_for(self, path: str) -> bool:
        """Whether the file is there and seems the same. New permissions or tags do not count."""
        now = self.at(path)
        return now is not None and now[:2] == self[:2]


class Note(NamedTuple):
    """Spares reading an unchanged file again."""

    path: str
    state: State
    content: str


def file_state(path: Path) -> State:
    return State.of(check_file(path, VideoError))


class Fingerprints:
    def __init__(self, notes: Path) -> None:
        self._notes = notes

    def of(self, path: Path, progress: Progress) -> str:
        """The SHA-256 of the whole file."""
        state, file = file_state(path), self._note_for(path)
        if (note := _read(file)) and note.state == state:
            return note.content
        has_settled, digest = state.has_settled, hashlib.sha256()
        try:
            with path.open("rb") as video, progress.task(f"Reading {path.name}", state.size) as to:
                while block := video.read(_BLOCK_BYTES):
                    digest.update(block)
                    to(video.tell())
        except OSError as error:
            raise unreadable(path, error) from error
        if has_settled:
            noted = {"path": str(path.resolve()), "state": state, "sha256": digest.hexdigest()}
            with suppress(OSError):  # the note only saves time
                write_atomically(file, json.dumps({"version": _NOTE_VERSION} | noted).encode())
        return digest.hexdigest()

    def notes(self) -> Iterator[Note]:
        return filter(None, map(_read, self._notes.glob("*.json")))

    def forget(self, path: str) -> None:
        with suppress(OSError):
            self._note_for(path).unlink()

    def _note_for(self, path: str | Path) -> Path:
        digest = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
        return self._notes / f"{digest[:32]}.json"


def _read(file: Path) -> Note | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        noted = json.loads(file.read_bytes())
        if noted["version"] == _NOTE_VERSION:
            return Note(noted["path"], State(*noted["state"]), bytes.fromhex(noted["sha256"]).hex())
    return None
