"""Checks and writes that every reader and writer of files needs."""

import errno
import json
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, reason


def check_file(path: Path, error: Callable[[str], VidspanError] = VidspanError) -> os.stat_result:
    """Refuses all but an ordinary file with something in it: a pipe would block for ever."""
    try:
        status = path.stat()
    except FileNotFoundError:
        # Path has already reduced the "//" of an address to one slash.
        is_address = len(path.parts) > 1 and len(path.parts[0]) > 3 and path.parts[0].endswith(":")
        remedy = "Addresses are not opened; download it first" if is_address else "Check the path"
        raise error(f"{path}: no such file. {remedy}.") from None
    except (OSError, ValueError) as cause:
        raise error(f"{path}: cannot be read ({reason(cause)}). Check the path.") from cause
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise error(f"{path}: this is {kind}. Give an ordinary file.")
    if status.st_size == 0:
        raise error(f"{path}: the file is empty. Check that it was saved or copied whole.")
    return status


@contextmanager
def appearing_whole(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Gives a file to write. Whatever happens, `path` is either as it was or all of that file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        yield unfinished
        move_whole(unfinished, path, overwrite=overwrite)
    finally:
        unfinished.unlink(missing_ok=True)


def move_whole(source: Path, target: Path, *, overwrite: bool) -> None:
    """Within one folder. The content is on disk before it has its name."""
    _flush(source, os.O_RDWR)
    if overwrite:
        source.replace(target)
        return
    try:
        os.link(source, target)  # unlike a rename, this fails if another process got there first
    except OSError as error:
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, "it exists", str(target)) from error
        source.rename(target)  # FAT has no links
    source.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with appearing_whole(path) as unfinished:
        unfinished.write_bytes(content)


def write_durably(path: Path, content: bytes) -> None:
    """For what cannot be made again. Once this returns, not even a power cut undoes it."""
    write_atomically(path, content)
    with suppress(OSError):  # Windows opens no folders
        _flush(path.parent, os.O_RDONLY)


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Goes round the writing of what a command's --out names."""
    try:
        yield
    except OSError as error:
        raise VidspanError(
            f"{out}: cannot be written ({reason(error)}). Make room, or give another path."
        ) from error


def write_versioned(path: Path, version: int, content: dict[str, Any]) -> None:
    write_atomically(path, (json.dumps({"version": version} | content, indent=2) + "\n").encode())


def read_versioned(path: Path, latest: int) -> dict[str, Any]:
    """What `write_versioned` was given."""
    check_file(path)
    try:
        content = dict(json.loads(path.read_bytes()))
        version = int(content.pop("version"))
    except (ValueError, TypeError, KeyError) as error:
        raise VidspanError(f"{path}: vidspan did not write this, or it is damaged.") from error
    if version > latest:
        raise VidspanError(
            f"{path}: this has format version {version}, and this vidspan reads up to {latest}. "
            "Upgrade vidspan."
        )
    return content
