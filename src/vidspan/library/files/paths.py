"""The paths that a user gives, as the catalogue has them and as results show them."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VidspanError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
_real, _is_link = os.path.realpath, os.path.islink  # unlike Path's, they never raise


class VideoPath(NamedTuple):
    path: str  # absolute, as the catalogue has it
    name: str  # as it was given, or as it was found in a given folder
    root: str  # absolute: the given folder, or the one that holds a given file
    is_named: bool  # given directly, not found in a folder

    def with_its_name(self, problem: str) -> str:
        """A message that starts with its `path`, with its `name` there instead."""
        return self.name + problem.removeprefix(self.path)


def path_list(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise VidspanError("The path is empty. Give a video or a folder.")
    if any("\0" in os.fspath(path) for path in given):
        raise VidspanError("The path has a NUL in it. Check where it came from.")
    return [os.fspath(path) for path in given]


def absolute(given: str) -> str:
    """Resolves a path, but not a final symlink, to agree with a scan of its folder."""
    path = Path(given)
    return str(Path(os.path.realpath(path.parent), path.name)) if _is_link(given) else _real(given)


def catalogue_roots(given: Sequence[str]) -> tuple[str, ...]:
    """Returns the absolute paths under which the catalogue may list these paths' files."""
    return tuple(dict.fromkeys(root for name in given for root in (absolute(name), _real(name))))


def outside(roots: Iterable[str], paths: Iterable[str]) -> list[str]:
    """Returns the paths that are neither at nor under any root. Links are not resolved."""
    exact = set(roots)
    starts = tuple(os.path.join(root, "") for root in exact)  # noqa: PTH118 (for the separator)
    return [path for path in paths if path not in exact and not path.startswith(starts)]


def display_name(given: Sequence[str] | None) -> Callable[[str], str | None]:
    """Returns what names a catalogue path, starting with the given path that it is at or under."""
    spellings = {root: name for name in given or () for root in catalogue_roots([name])}

    def name_of(path: str) -> str | None:
        root = path
        while root not in spellings:
            if root == (root := os.path.dirname(root)):  # noqa: PTH120 (faster than Path)
                return None
        rest = path[len(root) :].lstrip(os.sep)
        return str(Path(spellings[root], rest)) if rest else spellings[root]

    return str if given is None else name_of
