"""File checks, atomic writes and versioned JSON."""

import errno
import json
import os
import re
import secrets
import shutil
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from vidspan.core.errors import VidspanError, reason
from vidspan.core.permissions import DEFAULT_FILE

# File times can be this coarse, so a younger file may change again without its times showing it.
SETTLED_SECONDS = 2.0
WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
READ_ONLY_ERRORS = (errno.EROFS, errno.EACCES, errno.EPERM)
# Linux gives the first, FUSE and macOS the next three, and Windows the last.
_NO_HARD_LINKS = (errno.EPERM, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)
VIDEO_SUFFIXES = (
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
    # Camcorders, recorders and older programs.
    *(".264", ".265", ".3g2", ".dav", ".divx", ".f4v", ".gxf", ".h264", ".h265", ".hevc", ".insv"),
    *(".m1v", ".m2t", ".mod", ".mpe", ".ogm", ".qt", ".rm", ".rmvb", ".tod", ".vro", ".wtv"),
)


class FileState(NamedTuple):
    """A file's size and times, for detecting changes.

    Programs can set mtime back, but not ctime. The inode is left out, as FAT drives get new ones
    on every mount.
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
        # A camera's clock may be far in the future, which does not mean that the file is changing.
        return abs(time.time() - self.changed / 1e9) >= SETTLED_SECONDS

    def is_unchanged(self, path: str) -> bool:
        """Whether the file exists with the same size and mtime. Permissions and tags may differ."""
        return self.is_like(self.at(path))

    def is_like(self, now: "FileState | None") -> bool:
        return now is not None and now[:2] == self[:2]


def check_file(path: Path, error: Callable[[str], VidspanError] = VidspanError) -> os.stat_result:
    """Checks that a path is a non-empty regular file. A pipe would block forever."""
    try:
        status = path.stat()
    except FileNotFoundError:
        # Path has already reduced the "//" of a URL to one slash.
        is_url = len(path.parts) > 1 and len(path.parts[0]) > 3 and path.parts[0].endswith(":")
        remedy = "URLs are not opened; download it first" if is_url else "Check the path"
        raise error(f"{path}: no such file. {remedy}.") from None
    except (OSError, ValueError) as cause:
        raise error(f"{path}: cannot be read ({reason(cause)}). Check the path.") from cause
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise error(f"{path}: this is {kind}. Give a regular file.")
    if status.st_size == 0:
        raise error(f"{path}: the file is empty. Check that it was saved or copied completely.")
    return status


@contextmanager
def atomic_file(path: Path, *, overwrite: bool = True) -> Iterator[Path]:
    """Yields a temporary path to write, and moves it to `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_in(path.parent)
    try:
        yield temporary
        move_atomically(temporary, path, overwrite=overwrite)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):  # which must not undo a success, nor hide the cause of a failure
            temporary.unlink()


def temporary_in(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.tmp"


def is_temporary(path: Path) -> bool:
    return bool(re.fullmatch(r"\.[0-9a-f]{16}\.tmp", path.name))


def move_atomically(source: Path, target: Path, *, overwrite: bool) -> None:
    """Renames a file within one folder, after syncing its content to disk."""
    _fsync(source, os.O_RDWR)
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


def supports_hard_links(folder: Path) -> bool:
    """Tries one out. FAT, exFAT and some network drives have none."""
    original = temporary_in(folder)
    link = temporary_in(folder)
    original.touch()
    try:
        os.link(original, link)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        return False
    finally:
        original.unlink()
        link.unlink(missing_ok=True)
    return True


def write_atomically(path: Path, content: bytes, *, mode: int = DEFAULT_FILE) -> None:
    with atomic_file(path) as temporary:
        temporary.touch(mode)
        temporary.write_bytes(content)


def write_durably(path: Path, content: bytes, *, mode: int = DEFAULT_FILE) -> None:
    """Writes atomically and syncs the folder, so that irreplaceable data survives a power cut.

    A new file gets `mode`, less the umask. One that exists keeps its own.
    """
    with atomic_file(path) as temporary:
        temporary.touch(mode)
        if path.exists():  # before the content, which may be private
            shutil.copymode(path, temporary)
        temporary.write_bytes(content)
    with suppress(OSError):  # Windows cannot open folders
        _fsync(path.parent, os.O_RDONLY)


def _fsync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Turns an OSError from writing a command's output into a VidspanError."""
    try:
        yield
    except OSError as error:
        raise cannot_write(out, error) from error


def cannot_write(out: object, error: OSError) -> VidspanError:
    return VidspanError(
        f"{out}: cannot be written ({reason(error)}). Free some space, or give another path."
    )


def write_versioned(
    path: Path,
    version: int,
    content: dict[str, Any],
    *,
    durably: bool = False,
    mode: int = DEFAULT_FILE,
) -> None:
    text = json.dumps({"version": version} | content, indent=2) + "\n"
    write = write_durably if durably else write_atomically
    write(path, text.encode(), mode=mode)


def read_versioned(path: Path, latest: int) -> dict[str, Any]:
    """Reads JSON from `write_versioned`, refusing versions newer than `latest`."""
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


def distinct_endings(paths: Iterable[str], separator: str = os.sep) -> dict[str, str]:
    """Maps each path to its shortest ending that no other has, as cameras reuse file names."""
    found, depth = dict[str, str](), 1
    rest = {path: path.split(separator) for path in paths}
    while rest:
        endings = {path: "/".join(parts[-depth:]) for path, parts in rest.items()}
        counts = Counter(endings.values())
        found |= {path: ending for path, ending in endings.items() if counts[ending] == 1}
        rest, depth = {path: parts for path, parts in rest.items() if path not in found}, depth + 1
    return found
