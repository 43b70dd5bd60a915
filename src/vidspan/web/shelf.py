"""The videos that a server offers. Clients name them by id, and never by path."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from starlette.exceptions import HTTPException

from vidspan.api.engine import Engine
from vidspan.encoders.source import Encoders
from vidspan.library.catalogue import File, Stream
from vidspan.search.scope import Scope

ID_DIGITS = 20


@dataclass(frozen=True)
class Shelved:
    file: File
    stream: Stream  # its picture
    has_speech: bool

    @property
    def id(self) -> str:
        return video_id(self.file)

    @property
    def path(self) -> Path:
        return Path(self.file.path)


@dataclass(frozen=True)
class _Contents:
    videos: dict[str, list[Shelved]]  # by id, with each of its copies
    folders: dict[str, tuple[Path, int]]  # by id, with the number of videos at any depth


def video_id(file: File) -> str:
    return file.content[:ID_DIGITS]


class Shelf:
    def __init__(
        self, engine: Engine, encoders: Encoders, paths: Sequence[str], uploads: Path
    ) -> None:
        """With no paths, it has the whole library."""
        self._engine, self._encoders = engine, encoders
        self._within = [*paths, str(uploads)] if paths else None
        self._read = lru_cache(maxsize=1)(self._contents)

    def scope(self, folder: str | None = None, video: str | None = None) -> Scope:
        whole = self._engine.scope(self._encoders, self._within)
        if video is not None:
            return whole.only(self.video(video).file.path.__eq__)
        if folder is None:
            return whole
        if folder not in self.folders():
            raise HTTPException(404, "The library has no such folder.")
        start = os.path.join(self.folders()[folder][0], "")  # noqa: PTH118 (for the last separator)
        return whole.only(lambda path: path.startswith(start))

    def videos(self) -> list[Shelved]:
        """As they were indexed, so a few may be gone by now."""
        return [copies[0] for copies in self._read(self.scope()).videos.values()]

    def video(self, video: str, preferred: str = "") -> Shelved:
        """A copy that is there: the one at the `preferred` path, if it can be."""
        copies = self._read(self.scope()).videos.get(video, ())
        for copy in sorted(copies, key=lambda own: own.file.path != preferred):
            if copy.file.state.holds_for(copy.file.path):
                return copy
        raise HTTPException(
            404, "That video is not in the library, or its file is gone or changed."
        )

    def folders(self) -> dict[str, tuple[Path, int]]:
        return self._read(self.scope()).folders

    def _contents(self, scope: Scope) -> _Contents:
        videos, counts = dict[str, list[Shelved]](), dict[Path, int]()
        for file, stream in scope.pictures():
            videos.setdefault(video_id(file), []).append(Shelved(file, stream, bool(file.lines)))
        every = [copy.path.parents for copies in videos.values() for copy in copies]
        for folder in (folder for parents in every for folder in parents):
            counts[folder] = counts.get(folder, 0) + 1
        own = {parents[0] for parents in every}
        # One that holds every video, and none itself, would narrow nothing.
        folders = {
            hashlib.sha256(os.fsencode(folder)).hexdigest()[:ID_DIGITS]: (folder, count)
            for folder, count in sorted(counts.items())
            if folder in own or (count < len(every) and self._is_offered(folder))
        }
        return _Contents(videos, folders)

    def _is_offered(self, folder: Path) -> bool:
        roots = self._within and map(os.path.realpath, self._within)
        return any(map(folder.is_relative_to, roots)) if roots else True
