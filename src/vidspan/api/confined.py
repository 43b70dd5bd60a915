"""A library for a caller that may reach only some paths, and write to only one folder."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidspan.api.library import Library, StoredVideo
from vidspan.api.moment import Moment
from vidspan.api.selection import Selection, curves_for
from vidspan.api.watching import Watcher
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.progress import SILENT, Stoppable, stderr_progress
from vidspan.exporting.names import safe_stem
from vidspan.exporting.selection import Cut
from vidspan.exporting.strips import as_jpeg, film_strip, image_spec_for
from vidspan.exporting.writing import CLIPS, Export, Format
from vidspan.library.files.paths import catalogue_roots
from vidspan.media.metadata import read_metadata

__all__ = ["ConfinedLibrary", "Cut", "Format"]

_FRAME_HEIGHT = 360


class ConfinedLibrary:
    """A video is known by its path in the catalogue. No other path of a caller's is opened."""

    def __init__(self, paths: Sequence[str], exports: Path | None, **choice: Any) -> None:
        self._library = Library(progress=False, **choice)
        self._progress = Stoppable(stderr_progress())
        self._roots, self._model = catalogue_roots(paths), choice.get("model")
        self._watcher = Watcher(self._library, paths, self._is_inside)
        self.exports = exports and exports.absolute()

    def __enter__(self) -> "ConfinedLibrary":
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()
        self._watcher.stop()

    def videos(self) -> tuple[list[StoredVideo], int]:
        """The stored videos, and the number of those that are yet to be indexed."""
        inside = self._inside(self._library.videos(self._roots))
        return inside, self._watcher.waiting(inside)

    def search(self, query: str, video: str | None, **options: Any) -> tuple[list[Moment], int]:
        """The moments, and the number of videos that are yet to be indexed."""
        inside = self._inside(stored := self._library.videos(self._roots))
        within = self._roots if len(inside) == len(stored) else [one.path for one in inside]
        if video is not None:
            within = [self._known(video).path]
        if not any(one.status == "ready" for one in inside):
            problem = self._watcher.problem
            raise VidspanError(problem or "No video is indexed yet. Try again in a while.")
        return self._library.search(query, within=within, **options), self._watcher.waiting(inside)

    def frames(self, video: str, start: float, end: float, count: int) -> list[tuple[float, bytes]]:
        """The time and the JPEG of the middle frames of `count` equal parts of a span."""
        stored = self._known(video)
        if not 0 <= start <= end or start >= stored.duration:
            raise VidspanError(f"Give a start and an end within its {stored.duration:g} s.")
        step = (min(end, stored.duration) - start) / count
        file = Path(stored.path)
        spec = image_spec_for(read_metadata(file), _FRAME_HEIGHT)
        strip = film_strip(file, (start, start + count * step), count, spec, stored.duration)
        return [
            (start + (n + 0.5) * step, as_jpeg(strip[:, n * spec.width : (n + 1) * spec.width]))
            for n in range(count)
        ]

    def export(self, cuts: Sequence[Cut], name: str, kind: Format, pad: float) -> list[Path]:
        """Writes a new file, or a new folder of clips, directly in the folder for exports."""
        assert self.exports
        for video in {cut.video for cut in cuts}:
            self._known(str(video))
        target = self.exports / (safe_stem(name, "export") + f".{kind}" * (kind != CLIPS))
        if os.path.lexists(target):
            raise VidspanError(f"{target.name} exists already. Give another name.")
        selection = Selection(list(cuts), curves_for(cuts, self._model, SILENT))
        return selection.write(Export(str(target), pad), self._progress)

    def _is_inside(self, path: str) -> bool:
        """False for a link that leads out of the given paths, which indexing would follow."""
        return any(map(Path(os.path.realpath(path)).is_relative_to, self._roots))

    def _inside(self, videos: list[StoredVideo]) -> list[StoredVideo]:
        return [video for video in videos if self._is_inside(video.path)]

    def _known(self, video: str) -> StoredVideo:
        is_offered = "\0" not in video and video.startswith(self._roots) and self._is_inside(video)
        listed = self._library.videos(video) if is_offered else []
        if not (stored := next((one for one in listed if one.path == video), None)):
            raise VidspanError(f"{excerpt(video, 200)} is not one of the listed videos.")
        if stored.status != "ready":
            raise VidspanError(f"{video}: it is {stored.status}, and cannot be used.")
        return stored
