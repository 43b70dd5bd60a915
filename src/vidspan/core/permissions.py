"""Keeps files from other accounts, by POSIX modes. Windows has each profile's access lists."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

DEFAULT_FILE = 0o666  # which the umask reduces
PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
SHARED_MARKER = ".shared"
HOW_TO_SHARE = (
    f"A store is private until its owner makes a file named {SHARED_MARKER} in it, "
    "and grants access with chmod."
)
_GROUP_AND_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def is_mine(status: os.stat_result) -> bool:
    return sys.platform == "win32" or status.st_uid == os.geteuid()


def is_open_to_others(status: os.stat_result) -> bool:
    return sys.platform != "win32" and bool(status.st_mode & _GROUP_AND_OTHERS)


def close_to_others(path: Path) -> None:
    """Takes away all access but the owner's. Links and other accounts' files are left alone."""
    with suppress(OSError):  # it is missing, or its drive is read-only or has no modes
        status = path.lstat()
        if is_mine(status) and is_open_to_others(status) and not stat.S_ISLNK(status.st_mode):
            path.chmod(stat.S_IMODE(status.st_mode) & ~_GROUP_AND_OTHERS)


def is_shared(folder: Path) -> bool:
    """Whether a folder has the marker by which its owner takes charge of its permissions."""
    try:
        marker = (folder / SHARED_MARKER).lstat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    # Anyone can make a file in a folder like /tmp.
    return is_mine(marker) or marker.st_uid == folder.stat().st_uid


def new_file_mode(folder: Path) -> int:
    """The mode for a new file of the user's data: private, unless its folder is shared."""
    return DEFAULT_FILE if is_shared(folder) else PRIVATE_FILE
