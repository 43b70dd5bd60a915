"""Telling a file that was deleted from one whose drive is not plugged in."""

import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vidspan.library.fingerprint import State


class Anchor(NamedTuple):
    """The highest folder above a video that is on its drive and within what was indexed."""

    folder: str
    identity: str  # its device and inode; an empty mount point has others

    @property
    def is_in_place(self) -> bool:
        """Not so for a drive's own top, as every drive of its kind has the same inode there."""
        return _identity(self.folder) == self.identity and not os.path.ismount(self.folder)


class Anchors:
    """For one pass over some folders. It looks at each only once."""

    def __init__(self) -> None:
        self._above = cache(_anchor_above)

    def of(self, video: str, root: str) -> Anchor:
        path = os.path.realpath(video) if os.path.islink(video) else video  # noqa: PTH114
        return self._above(os.path.dirname(path), root)  # noqa: PTH120 (faster than Path)


def is_gone(path: str) -> bool:
    """A file that cannot be looked at, as in a locked folder, may well be there."""
    try:
        Path(path).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def deleted(files: dict[str, tuple[State, Anchor]]) -> set[str]:
    """Those that are gone from a drive that is there. In doubt, the drive is not."""
    gone = set(filter(is_gone, files))
    anchors = {files[path][1] for path in gone}
    present = {anchor for anchor in anchors if anchor.is_in_place}
    for path, (state, anchor) in files.items():
        # A drive may come back under another number. Any of its files shows that it is the same.
        if anchor in anchors and anchor not in present and state.holds_for(path):
            present.add(anchor)
    return {path for path in gone if files[path][1] in present}


def _anchor_above(folder: str, root: str) -> Anchor:
    anchor = Path(os.path.realpath(folder))
    while Path(root) in anchor.parents and not os.path.ismount(anchor):
        anchor = anchor.parent
    return Anchor(str(anchor), _identity(anchor))


def _identity(folder: str | Path) -> str:
    try:
        status = Path(folder).stat()
    except OSError:
        return ""
    return f"{status.st_dev}:{status.st_ino}"
