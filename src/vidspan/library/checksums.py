"""Checksums of a folder's files, for files that never change once they are written."""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from vidspan.core.files import write_atomically

_NAME = "checksums.json"
_BLOCK_BYTES = 4 * 2**20


def record(folder: Path, files: Iterable[Path]) -> None:
    """Adds those of `files` that are new, and drops all other files."""
    known = _known(folder)
    names = (file.relative_to(folder).as_posix() for file in files)
    now = {name: known.get(name) or _measure(folder / name) for name in names}
    if now != known:
        write_atomically(folder / _NAME, json.dumps(now).encode())


def are_intact(folder: Path, max_bytes: float) -> bool:
    """Checks the files, from the smallest, until `max_bytes` have been read."""
    for name, expected in sorted(_known(folder).items(), key=lambda pair: pair[1]):
        if (max_bytes := max_bytes - expected[0]) < 0:
            break
        with suppress(FileNotFoundError):  # a writer may have removed it since
            if _measure(folder / name) != expected:
                return False
    return True


def _known(folder: Path) -> dict[str, tuple[int, int]]:
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        listed = json.loads((folder / _NAME).read_bytes()).items()
        return {name: (int(size), int(crc)) for name, (size, crc) in listed}
    return {}


def _measure(file: Path) -> tuple[int, int]:
    """Returns the size and the CRC-32."""
    checksum = 0
    with file.open("rb") as content:
        while block := content.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
        return content.tell(), checksum
