"""Keeps folders indexed, for `vidspan index --watch` and `vidspan mcp`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from vidspan.api.library import IndexSummary, Library, StoredVideo, summarise
from vidspan.core.errors import VidspanError, warn
from vidspan.core.progress import Stoppable, stderr_progress
from vidspan.library.files.paths import VideoPath, find_videos
from vidspan.library.files.watching import Watch


class Watcher:
    """Iterating indexes the paths, and again after each change, and yields what was done."""

    def __init__(
        self,
        library: Library,
        paths: Sequence[str],
        is_wanted: Callable[[str], bool] = lambda path: True,
        ray: str | None = None,
        **settings: Any,
    ) -> None:
        """`ray` and `settings` are those of `Library.index`."""
        find_videos(paths, may_be_empty=lambda folder: True)  # raises if a path is missing
        self._engine, self._options = library._engine, library._options(**settings)
        self._paths, self._is_wanted, self._ray = paths, is_wanted, ray
        self._watch, self._progress = Watch(paths, library.home), Stoppable(stderr_progress())
        self.problem = ""  # what ended the work in the background

    def __iter__(self) -> Iterator[IndexSummary]:
        for number, _ in enumerate(self._watch):
            try:
                found = self._videos(others := Counter[str]())
                videos = [video for video in found if self._watch.is_complete(video.path)]
                how = self._options, self._progress, self._ray
                stats = self._engine.index(self._paths, videos, *how)
            except VidspanError as error:
                if not number:  # a mistake in the settings, most likely
                    raise
                warn(f"{error} Indexing is tried again at the next change.")
            else:
                yield summarise(stats, others)

    def start(self) -> None:
        """Iterates in the background, until `stop`."""

        def work() -> None:
            try:
                with suppress(KeyboardInterrupt):  # which is how its progress stops it
                    for _ in self:
                        pass
            except VidspanError as error:
                self.problem = str(error)
                warn(self.problem)

        self._watch.follow(work)

    def stop(self) -> None:
        self._progress.stop()
        self._watch.stop()

    def waiting(self, stored: Sequence[StoredVideo]) -> int:
        """The number of videos that are not among `stored` as they are now."""
        known = {video.path for video in stored if video.status != "changed"}
        return sum(video.path not in known for video in self._videos())

    def _videos(self, others: Counter[str] | None = None) -> list[VideoPath]:
        present = list(filter(os.path.exists, self._paths))
        videos = find_videos(present, lambda folder: True, others)
        return [video for video in videos if self._is_wanted(video.path)]
