"""Identifies videos by SHA-256, with a cache on disk."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VideoError
from vidspan.core.files import FileState, check_file, write_atomically
from vidspan.core.progress import Progress
from vidspan.media.container import unreadable

_VERSION = 1
_BLOCK_BYTES = 4 * 2**20


class CachedHash(NamedTuple):
    """A cache entry, which saves reading an unchanged file again."""

    path: str
    state: FileState
    content: str


def file_state(path: Path) -> FileState:
    return FileState.of(check_file(path, VideoError))


def hash_of_first(size: int, path: Path, progress: Progress) -> str:
    """Returns the SHA-256 of a file's first `size` bytes."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as video, progress.task(f"Reading {path.name}", size) as report:
            while block := video.read(min(_BLOCK_BYTES, size - video.tell())):
                digest.update(block)
                report(video.tell())
    except OSError as error:
        raise unreadable(path, error) from error
    return digest.hexdigest()


class Fingerprints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._unsaved: dict[Path, CachedHash] = {}  # in a read-only store

    def of(self, path: Path, progress: Progress, state: FileState | None = None) -> str:
        """Returns the SHA-256 of the whole file, or of as much as it had in that `state`."""
        state, file = state or file_state(path), self._cache_file(path)
        if (entry := self._unsaved.get(file) or _read(file)) and entry.state == state:
            return entry.content
        has_settled = state.has_settled
        content = hash_of_first(state.size, path, progress)
        if has_settled:
            entry = CachedHash(str(path.resolve()), state, content)
            record = {"version": _VERSION, "path": entry.path, "state": state, "sha256": content}
            record["crc32"] = zlib.crc32(bytes.fromhex(content))
            try:
                write_atomically(file, json.dumps(record).encode())
                self._unsaved.pop(file, None)
            except OSError:  # the cache only saves time
                self._unsaved[file] = entry
        return content

    def cached(self) -> Iterator[CachedHash]:
        """Raises if an entry cannot be read for now, as it may be all that keeps some features."""
        try:
            files = [file for file in self._folder.iterdir() if file.suffix == ".json"]
        except (FileNotFoundError, NotADirectoryError):
            return
        for file in files:
            with suppress(FileNotFoundError):  # another process forgot it
                yield from filter(None, [_parse(file.read_bytes())])

    def forget(self, path: str, content: str | None = None) -> None:
        """Drops a path's entry, or with `content` only if it is still of that."""
        file = self._cache_file(path)
        if content is None or ((entry := _read(file)) and entry.content == content):
            with suppress(OSError):
                file.unlink()

    def _cache_file(self, path: str | Path) -> Path:
        digest = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
        return self._folder / f"{digest[:32]}.json"


def _read(file: Path) -> CachedHash | None:
    with suppress(OSError):
        return _parse(file.read_bytes())
    return None


def _parse(content: bytes) -> CachedHash | None:
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(content)
        checksum = zlib.crc32(digest := bytes.fromhex(record["sha256"]))
        if record["version"] == _VERSION and record.get("crc32", checksum) == checksum:
            return CachedHash(record["path"], FileState(*record["state"]), digest.hex())
    return None
