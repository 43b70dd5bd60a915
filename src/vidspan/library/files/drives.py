"""Distinguishes deleted files from those on an unplugged drive."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Anchor(NamedTuple):
    """The highest folder above a video that is on its drive and within what was indexed."""

    folder: str
    identity: str  # its device and inode; an empty mount point has others

    @property
    def is_in_place(self) -> bool:
        """Whether the folder is unchanged. Never for a mount point: drives share root inodes."""
        return identity(self.folder) == self.identity and not os.path.ismount(self.folder)

    def is_replaced(self, on_the_drive_of: Path) -> bool:
        """Whether another folder has its path on that drive, and it was not just renamed."""
        now = identity(self.folder)
        devices = {one.partition(":")[0] for one in (self.identity, now, identity(on_the_drive_of))}
        if now == self.identity or len(devices) > 1:
            return False
        try:
            return self.identity not in map(identity, Path(self.folder).parent.iterdir())
        except OSError:
            return False


class Anchors:
    """Finds videos' anchors, with a cache for one indexing pass."""

    def __init__(self) -> None:
        self._above = cache(_anchor_above)

    def of(self, video: str, root: str) -> Anchor:
        path = os.path.realpath(video) if os.path.islink(video) else video  # noqa: PTH114
        return self._above(os.path.dirname(path), root)  # noqa: PTH120 (faster than Path)


def is_gone(path: str) -> bool:
    """Whether a file is known not to exist. An inaccessible one may still be there."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def has_content(folder: Path) -> bool:
    """False also if it cannot be listed. A mount point is empty or gone without its drive."""
    try:
        return any(not path.name.startswith(".") for path in folder.iterdir())
    except OSError:
        return False


def _anchor_above(folder: str, root: str) -> Anchor:
    anchor = Path(os.path.realpath(folder))
    while Path(root) in anchor.parents and not os.path.ismount(anchor):
        anchor = anchor.parent
    return Anchor(str(anchor), identity(anchor))


def identity(folder: str | Path) -> str:
    """Returns its device and inode, or nothing if it is missing."""
    try:
        status = Path(folder).stat()
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}"
