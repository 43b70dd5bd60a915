"""Keeps folders indexed, for `vidspan index --watch` and `vidspan mcp`."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from vidspan.api.library import IndexSummary, Library
from vidspan.core.errors import VidspanError, warn
from vidspan.library.files.paths import VideoPath, find_videos
from vidspan.library.files.watching import Watch


class Watcher:
    """Iterating indexes the paths, and again after each change, and yields what was done."""

    def __init__(
        self,
        library: Library,
        paths: Sequence[str],
        is_wanted: Callable[[str], bool] = lambda path: True,
        **settings: Any,
    ) -> None:
        """`settings` are those of `Library.index`."""
        self._is_wanted = is_wanted
        find_videos(paths, may_be_empty=lambda folder: True)  # raises if a path is missing
        self._library, self._paths, self._settings = library, paths, settings
        self._watch = Watch(paths, library.home)
        self.stop = self._watch.stop

    def waiting(self) -> int:
        """The number of videos that have not been indexed as they are now."""
        known = {v.path for v in self._library.videos(self._paths) if v.status != "changed"}
        return sum(video.path not in known for video in self._videos())

    def _videos(self) -> list[VideoPath]:
        present = list(filter(os.path.exists, self._paths))
        videos = find_videos(present, may_be_empty=lambda folder: True)
        return [video for video in videos if self._is_wanted(video.path)]

    def __iter__(self) -> Iterator[IndexSummary]:
        for number, _ in enumerate(self._watch):
            try:
                complete = [v for v in self._videos() if self._watch.is_complete(v.path)]
                done = self._library._index(list(self._paths), complete, **self._settings)
            except VidspanError as error:
                if not number:  # a mistake in the settings, most likely
                    raise
                warn(f"{error} Indexing is tried again at the next change.")
            else:
                yield done
