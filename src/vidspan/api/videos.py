"""The videos that a user's paths stand for."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from vidspan.core.errors import VideoError, VidspanError, warn
from vidspan.library.folders import VIDEO_SUFFIXES, files_in
from vidspan.media.container import probe_duration

PathLike = str | os.PathLike[str]
_Result = TypeVar("_Result")


def videos_at(path: PathLike | Iterable[PathLike]) -> dict[str, Path | None]:
    """Each video once, with the given folder that it was found in. The others are checked now."""
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if not paths or "" in paths:
        raise VidspanError("The path is empty. Give a video or a folder.")
    videos: dict[str, tuple[str, Path | None]] = {}
    for given in paths:
        if os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found = files_in(Path(given), VIDEO_SUFFIXES)
            if not found:
                raise VidspanError(f"{given}: there are no videos in this folder. Check the path.")
            for file in found:
                videos.setdefault(os.path.realpath(file), (str(file), Path(given)))
        else:
            probe_duration(Path(given))
            videos[os.path.realpath(given)] = (os.fspath(given), None)
    return dict(videos.values())


def usable(
    videos: dict[str, Path | None], results: Generator[_Result | VideoError]
) -> Iterator[tuple[str, _Result]]:
    """Pairs each video with its result. One odd file in a folder does not end the work."""
    skipped = 0
    with closing(results):
        for (name, folder), result in zip(videos.items(), results, strict=True):
            if not isinstance(result, VideoError):
                yield name, result
            elif folder is None or (skipped := skipped + 1) == len(videos):
                raise result
            else:
                warn(f"Skipped {result}")
