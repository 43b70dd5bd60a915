"""Expands the paths that a user gives into video files."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidspan.core.boundary import Boundary
from vidspan.core.errors import VideoError, VidspanError
from vidspan.core.files import VIDEO_SUFFIXES, check_file
from vidspan.library.files.paths import VideoPath, absolute
from vidspan.library.files.walking import Walk, suffix_of, walk
from vidspan.media.subtitles.sidecars import READABLE, Sidecars


@dataclass
class Scan:
    """What is at or under some paths now."""

    videos: list[VideoPath] = field(default_factory=list)
    subtitles: list[str] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)  # the remaining files, by suffix
    walks: dict[str, Walk] = field(default_factory=dict)  # of each given folder

    @property
    def links_out(self) -> list[str]:
        return [link for walked in self.walks.values() for link in walked.links_out]

    @property
    def problems(self) -> list[str]:
        """A message for each folder that was not entered."""
        walks = self.walks.values()
        return [problem for walked in walks for problem in walked.unreadable + walked.too_deep]


def scan(
    given: Sequence[str], boundary: Boundary | None = None, deadline: float = math.inf
) -> Scan:
    """Lists each video once. A path that is missing has none, as its drive may come back."""
    found, videos = Scan(), dict[str, VideoPath]()
    sidecars = Sidecars()
    for name in given:
        if os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            found.walks[name] = walk(os.path.join(name, ""), boundary, deadline)  # noqa: PTH118
            for video in _sort_files(name, found):
                videos.setdefault(video.path, video)
        elif os.path.exists(name) and (boundary is None or boundary.contains(name)):  # noqa: PTH110
            path = absolute(name)
            videos[path] = VideoPath(path, name, root=str(Path(path).parent), is_named=True)
            found.subtitles += [str(sidecar.path) for sidecar in sidecars.of(Path(path))]
    found.videos = list(videos.values())
    return found


def checked_scan(
    given: Sequence[str],
    may_be_empty: Callable[[str], bool] = lambda folder: False,
) -> Scan:
    """As `scan`, but a missing path is an error, and so is a folder without videos."""
    check_paths(given)
    found = scan(given)
    for name, walked in found.walks.items():
        walked.report()
        has_videos = any(suffix_of(file) in VIDEO_SUFFIXES for file in walked.files)
        if not (has_videos or may_be_empty(name)):
            raise VidspanError(f"{name}: there are no videos in this folder. Check the path.")
    return found


def check_paths(given: Sequence[str]) -> None:
    for name in given:
        if not os.path.exists(name):  # noqa: PTH110
            check_file(Path(name), VideoError)


def _sort_files(folder: str, found: Scan) -> list[VideoPath]:
    """Returns a walked folder's videos in order, and adds its other files to the scan."""
    root, videos = os.path.realpath(folder), []
    # Paths are joined as text: making a Path for each file would take most of a scan's time.
    given, real = (os.path.join(path, "") for path in (folder, root))  # noqa: PTH118
    shown = str(Path(folder, "x")).removesuffix("x")
    for file in found.walks[folder].files:
        suffix, rest = suffix_of(file), file.removeprefix(given)
        if suffix in VIDEO_SUFFIXES:
            videos.append(VideoPath(real + rest, shown + rest, root=root, is_named=False))
        elif suffix in READABLE:
            found.subtitles.append(real + rest)
        else:
            found.others[suffix] += 1
    return sorted(videos, key=lambda video: video.path.split(os.sep))  # noqa: PTH206
