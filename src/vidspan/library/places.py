"""The videos that a user's paths stand for."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VideoError, VidspanError
from vidspan.core.files import check_file
from vidspan.library.folders import VIDEO_SUFFIXES, files_in

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
_real, _is_link = os.path.realpath, os.path.islink  # unlike Path's, they raise on no name


class Place(NamedTuple):
    path: str  # absolute, as the catalogue has it
    name: str  # as it was given, or as it was found in a given folder
    root: str  # absolute: the given folder, or the one that holds a given file
    is_named: bool  # it was given itself


def listed(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise VidspanError("The path is empty. Give a video or a folder.")
    if any("\0" in os.fspath(path) for path in given):
        raise VidspanError("The path has a NUL in it. Check where it came from.")
    return [os.fspath(path) for path in given]


def absolute(given: str) -> str:
    """A link stays in its own folder, as it does when that folder is gone through."""
    path = Path(given)
    return str(Path(os.path.realpath(path.parent), path.name)) if _is_link(given) else _real(given)


def roots_of(given: Sequence[str]) -> tuple[str, ...]:
    """Where the catalogue may have what these paths stand for."""
    return tuple(dict.fromkeys(root for own in given for root in (absolute(own), _real(own))))


def names_within(paths: Iterable[str], given: Sequence[str] | None) -> dict[str, str]:
    """Each of the catalogue's paths as it reads from the given path that holds it."""
    if given is None:
        return {path: path for path in paths}
    spellings = {root: own for own in given for root in roots_of([own])}
    names = {}
    for path in paths:
        root = path
        while root not in spellings:
            root = os.path.dirname(root)  # noqa: PTH120 (faster than Path)
        rest = path[len(root) :].lstrip(os.sep)
        names[path] = str(Path(spellings[root], rest)) if rest else spellings[root]
    return names


def places_in(
    given: Sequence[str], may_be_empty: Callable[[str], bool] = lambda folder: False
) -> list[Place]:
    """Each video once. A path that is not there is an error, and so is a folder without videos."""
    places: dict[str, Place] = {}
    for own in given:
        if os.path.isdir(own):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found = _in_folder(Path(own))
            if not (found or may_be_empty(own)):
                raise VidspanError(f"{own}: there are no videos in this folder. Check the path.")
            for place in found:
                places.setdefault(place.path, place)
        else:
            if not os.path.exists(own):  # noqa: PTH110
                check_file(Path(own), VideoError)
            path = absolute(own)
            places[path] = Place(path, own, str(Path(path).parent), True)
    return list(places.values())


def _in_folder(folder: Path) -> list[Place]:
    root, depth = _real(folder), len(folder.parts)
    return [
        Place(str(Path(root, *file.parts[depth:])), str(file), root, False)
        for file in files_in(folder, VIDEO_SUFFIXES)
    ]
