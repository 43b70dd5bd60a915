"""Closes a store to other accounts, without changing what else is in its folder."""

import re
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from vidspan.core.errors import warn
from vidspan.core.files import is_temporary
from vidspan.core.permissions import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    close_to_others,
    is_mine,
    is_open_to_others,
    is_shared,
)

_CATALOGUE = "catalogue.sqlite"
_FILES = (_CATALOGUE, "folders.json", "departed.json", "labels.jsonl", "labels.jsonl.sqlite")
# Each of a store's folders, and the names that vidspan gives to what it puts there.
_FOLDERS = {
    "videos": r"[0-9a-f]{2}",
    "paths": r"[0-9a-f]{32}\.json",
    "index": r"[0-9a-f]{16}-v\d+(\.lock)?",
    "scratch": r"vidspan-\w+",
    "alerts": r"[0-9a-f]{16}\.(json|lock)",
    "selects": r"selects\.sqlite(-journal)?|[0-9a-f]+\.json",
    "models": r"mine-\d+",
    "uploads": r"\..*",  # the uploads themselves keep their names
}
_NAMED_BY_USERS = ("models", "uploads")
# Locks, a cluster's token, a journal, and what operating systems leave in any folder.
_INCIDENTAL = r"\..*\.(lock|token)|(catalogue|labels\.jsonl)\.sqlite-journal|\.DS_Store|lost\+found"


def standard_home() -> Path:
    """Where the store is unless the user chooses another folder."""
    return platformdirs.user_data_path("vidspan", appauthor=False)


def make_private(home: Path) -> None:
    """Creates a store, or closes one that is open, unless it is shared or not ours to change."""
    with suppress(OSError):  # whatever uses the store next reports that it cannot
        home.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
        home = home.resolve()
        if is_shared(home) or not _may_change(home):
            return
        if is_open_to_others(home.stat()):
            if _is_only_a_store(home):
                close_to_others(home)
            else:
                _close_folders(home)
        for name in _FILES:
            close_to_others(home / name)
        # SQLite would make it readable by all. Its journals take the catalogue's mode.
        (home / _CATALOGUE).touch(mode=PRIVATE_FILE, exist_ok=False)


def _may_change(home: Path) -> bool:
    """False for a read-only store, and for another account's."""
    if not home.stat().st_mode & stat.S_IWUSR:
        return False
    try:
        return is_mine((home / _CATALOGUE).stat())
    except FileNotFoundError:
        status = home.stat()
        is_for_everyone = bool(status.st_mode & stat.S_IWOTH)
        return is_mine(status) or is_for_everyone


def _is_only_a_store(home: Path) -> bool:
    """Whether the folder is ours and has no other use, unlike ~ or /tmp."""
    status = home.stat()
    if not is_mine(status) or status.st_mode & stat.S_ISVTX:
        return False
    return home == standard_home().resolve() or all(map(_belongs_to_a_store, home.iterdir()))


def _belongs_to_a_store(path: Path) -> bool:
    if path.name in (*_FILES, *_NAMED_BY_USERS):
        return True
    if path.name in _FOLDERS:
        return _has_only_our_files(path)
    return is_temporary(path) or bool(re.fullmatch(_INCIDENTAL, path.name))


def _has_only_our_files(folder: Path) -> bool:
    visible = (path.name for path in folder.iterdir() if not path.name.startswith("."))
    return all(re.fullmatch(_FOLDERS[folder.name], name) for name in visible)


def _close_folders(home: Path) -> None:
    """Closes the store's folders one by one, and makes the missing ones before others can."""
    left_open = []
    for name in _FOLDERS:
        folder = home / name
        with suppress(FileExistsError):
            folder.mkdir(mode=PRIVATE_FOLDER)
        if not (folder.is_dir() and is_open_to_others(folder.stat())):
            continue
        if is_mine(folder.stat()) and _has_only_our_files(folder):
            close_to_others(folder)
        else:
            left_open.append(name)
    if left_open:
        warn(
            f"{home}: other accounts may read what is stored in {', '.join(left_open)}, which may "
            "have other uses and so is left open. Set VIDSPAN_HOME to a folder of its own."
        )
