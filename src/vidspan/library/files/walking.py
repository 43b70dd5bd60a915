"""Lists what is in a folder, at any depth."""

import math
import os
import re
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from vidspan.core.boundary import Boundary
from vidspan.core.errors import VidspanError, excerpt, reason, warn
from vidspan.core.limits import MAX_FOLDER_DEPTH

# Windows, file systems and storage servers hide these, although their names have no dot.
_HIDDEN = {"System Volume Information", "lost+found", "@eaDir", "__MACOSX"}
# Folders of deleted files and of old versions, which their systems empty in time.
_BINS = re.compile(
    r"\$recycle\.bin|recycler|[#@]recycle|\.trash(es|-\d+)?|network trash folder"
    r"|[#~.]snapshots?|@recently-snapshot|@sharesnap|\.zfs|backups\.backupdb",
    re.IGNORECASE,
)


@dataclass
class Walk:
    """What walks have found. Each path starts with the folder that was given."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    bins: list[str] = field(default_factory=list)  # recycle and snapshot folders; not entered
    links_out: list[str] = field(default_factory=list)  # to files or folders; not followed
    unreadable: list[str] = field(default_factory=list)  # a message for each such folder
    too_deep: list[str] = field(default_factory=list)  # likewise
    is_finished: bool = True  # False if time ran out

    def report(self) -> None:
        """Raises if folders are nested too deep, and warns of those that cannot be read."""
        if self.too_deep:
            raise VidspanError(self.too_deep[0])
        for problem in self.unreadable:
            warn(problem)


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _HIDDEN or bool(_BINS.fullmatch(name))


def is_in_a_bin(path: str, root: str) -> bool:
    """Whether a walk of `root` passes over the file, for lying in a recycle or snapshot folder."""
    file = Path(path)
    return file.is_relative_to(root) and any(map(_BINS.fullmatch, file.relative_to(root).parts))


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122 (faster than Path)


def walk(folder: str, boundary: Boundary | None = None, deadline: float = math.inf) -> Walk:
    """Lists all but hidden files, and visits a linked folder only once.

    `deadline` is on the monotonic clock.
    """
    found, top = Walk(), Path(os.path.realpath(folder))
    waiting = deque([(folder, top, 0)])
    seen = set(top.parents)  # a link upwards would lead to everything
    while waiting:
        if time.monotonic() > deadline:
            found.is_finished = False
            break
        current, real, depth = waiting.popleft()
        if real in seen:
            continue
        seen.add(real)
        if depth > MAX_FOLDER_DEPTH:
            found.too_deep.append(
                f"{Path(folder)}: its folders are nested over {MAX_FOLDER_DEPTH} deep, as in "
                f"{excerpt(current, 200)}. Give a folder further down, or one beside that."
            )
            continue
        try:
            entries = _visible_in(current)
        except OSError as error:
            found.unreadable.append(
                f"{Path(current)}: this folder cannot be read ({reason(error)}), and is skipped."
            )
            continue
        found.folders.append(current)
        for entry in entries:
            if _BINS.fullmatch(entry.name):
                found.bins.append(entry.path)
            elif not entry.is_symlink():
                if entry.is_dir():
                    waiting.appendleft((entry.path, real / entry.name, depth + 1))
                else:
                    found.files.append(entry.path)
            elif boundary and not boundary.contains(entry.path):
                found.links_out.append(entry.path)
            elif os.path.isdir(entry):  # noqa: PTH112 (`entry.is_dir` raises on a loop)
                # Last, so that a folder has its real name if it can.
                waiting.append((entry.path, Path(os.path.realpath(entry)), depth + 1))
            else:
                found.files.append(entry.path)
    return found


def _visible_in(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [e for e in entries if not is_hidden(e.name) or _BINS.fullmatch(e.name)]
    return sorted(visible, key=lambda entry: entry.name)
