"""Expands the paths that a user gives into video files."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vidspan.core.errors import VideoError, VidspanError
from vidspan.core.files import VIDEO_SUFFIXES, check_file
from vidspan.library.files.folders import files_in

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
_real, _is_link = os.path.realpath, os.path.islink  # unlike Path's, they never raise


class VideoPath(NamedTuple):
    path: str  # absolute, as the catalogue has it
    name: str  # as it was given, or as it was found in a given folder
    root: str  # absolute: the given folder, or the one that holds a given file
    is_named: bool  # given directly, not found in a folder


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


def find_videos(
    given: Sequence[str],
    may_be_empty: Callable[[str], bool] = lambda folder: False,
    others: Counter[str] | None = None,
) -> list[VideoPath]:
    """Lists each video once. A missing path is an error, and so is a folder without videos."""
    videos: dict[str, VideoPath] = {}
    for name in given:
        if os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found = _in_folder(Path(name), others)
            if not (found or may_be_empty(name)):
                raise VidspanError(f"{name}: there are no videos in this folder. Check the path.")
            for video in found:
                videos.setdefault(video.path, video)
        else:
            if not os.path.exists(name):  # noqa: PTH110
                check_file(Path(name), VideoError)
            path = absolute(name)
            videos[path] = VideoPath(path, name, str(Path(path).parent), True)
    return list(videos.values())


def _in_folder(folder: Path, others: Counter[str] | None) -> list[VideoPath]:
    root, depth = _real(folder), len(folder.parts)
    return [
        VideoPath(str(Path(root, *file.parts[depth:])), str(file), root, False)
        for file in files_in(folder, VIDEO_SUFFIXES, others)
    ]
