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


class Fingerprints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def of(self, path: Path, progress: Progress) -> str:
        """Returns the SHA-256 of the whole file."""
        state, file = file_state(path), self._cache_file(path)
        if (entry := _read(file)) and entry.state == state:
            return entry.content
        has_settled, digest = state.has_settled, hashlib.sha256()
        try:
            with path.open("rb") as video, progress.task(f"Reading {path.name}", state.size) as to:
                while block := video.read(_BLOCK_BYTES):
                    digest.update(block)
                    to(video.tell())
        except OSError as error:
            raise unreadable(path, error) from error
        if has_settled:
            record: dict[str, object] = {"path": str(path.resolve()), "state": state}
            record["sha256"] = digest.hexdigest()
            record["crc32"] = zlib.crc32(digest.digest())
            with suppress(OSError):  # the cache only saves time
                write_atomically(file, json.dumps({"version": _VERSION} | record).encode())
        return digest.hexdigest()

    def cached(self) -> Iterator[CachedHash]:
        """Raises if an entry cannot be read for now, as it may be all that keeps some features."""
        try:
            files = [file for file in self._folder.iterdir() if file.suffix == ".json"]
        except (FileNotFoundError, NotADirectoryError):
            return
        for file in files:
            with suppress(FileNotFoundError):  # another process forgot it
                yield from filter(None, [_parse(file.read_bytes())])

    def forget(self, path: str) -> None:
        with suppress(OSError):
            self._cache_file(path).unlink()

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
