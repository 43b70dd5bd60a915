"""Knowing a video by its content."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.files import check_file, write_atomically
from vidspan.core.progress import Progress
from vidspan.media.container import unreadable

_NOTE_VERSION = 1
_BLOCK_BYTES = 4 * 2**20
# File times can be this coarse, so a younger file may change again without its times showing it.
SETTLED_SECONDS = 2.0


def file_state(path: Path) -> list[int]:
    """Changes whenever the file does: programs can set a modification time back, but not ctime."""
    status = check_file(path, VideoError)
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def fingerprint(path: Path, notes: Path, progress: Progress) -> str:
    """The SHA-256 of the whole file. A note in the folder `notes` spares reading it next time."""
    state = file_state(path)
    note = notes / f"{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]}.json"
    known = {"version": _NOTE_VERSION, "state": state}
    with suppress(OSError, ValueError, KeyError, TypeError):
        noted = json.loads(note.read_bytes())
        if all(noted[key] == value for key, value in known.items()):
            return bytes.fromhex(noted["sha256"]).hex()

    has_settled = time.time() - state[-1] / 1e9 >= SETTLED_SECONDS
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file, progress.task(f"Reading {path.name}", state[0]) as report:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
                report(file.tell())
    except OSError as error:
        raise unreadable(path, error) from error
    if has_settled:
        with suppress(OSError):  # the note only saves time
            write_atomically(note, json.dumps(known | {"sha256": digest.hexdigest()}).encode())
    return digest.hexdigest()
