"""The videos that a server offers. Clients name them by id, and never by path."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from vidspan.api.engine import Engine
from vidspan.core.errors import NotFoundError
from vidspan.core.files import FileState
from vidspan.encoders.model_ref import Encoders
from vidspan.search.scope import Scope
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions
from vidspan.streams.speech.stream import SpeechStream

ID_DIGITS = 20


@dataclass(frozen=True)
class ServedVideo:
    path: Path
    content: str
    state: FileState
    duration: float
    is_damaged: bool
    has_speech: bool

    @property
    def id(self) -> str:
        return self.content[:ID_DIGITS]


class _Contents(NamedTuple):
    videos: dict[str, list[ServedVideo]]  # by id, with each of its copies
    folders: dict[str, tuple[Path, int]]  # by id, with the number of videos at any depth


class VideoRegistry:
    def __init__(
        self, engine: Engine, encoders: Encoders, paths: Sequence[str], uploads: Path
    ) -> None:
        """Offers the videos under `paths` and `uploads`, or with no paths the whole library."""
        self._engine, self._frames = engine, FrameStream(IndexOptions(encoders))
        self._within = [*paths, str(uploads)] if paths else None
        self._read = lru_cache(maxsize=1)(self._contents)

    def scope(self, folder: str | None = None, video: str | None = None) -> Scope:
        whole = self._engine.scope(self._within)
        if video is not None:
            return whole.at(str(self.get(video).path))
        if folder is None:
            return whole
        if folder not in self.folders():
            raise NotFoundError("The library has no such folder.")
        root = str(self.folders()[folder][0])
        start = os.path.join(root, "")  # noqa: PTH118 (for the last separator)
        return replace(whole.only(lambda path: path.startswith(start)), roots=(root,))

    def all(self) -> list[ServedVideo]:
        """Lists the videos as they were indexed, so some may be gone by now."""
        return [copies[0] for copies in self._read(self.scope()).videos.values()]

    def get(self, video: str, preferred: str = "") -> ServedVideo:
        """Returns an existing copy of a video, by id or SHA-256: the `preferred` if possible."""
        copies = self._read(self.scope()).videos.get(video[:ID_DIGITS], ())
        for copy in sorted(copies, key=lambda copy: str(copy.path) != preferred):
            if copy.state.is_unchanged(str(copy.path)):
                return copy
        raise NotFoundError("That video is not in the library, or its file is gone or changed.")

    def folders(self) -> dict[str, tuple[Path, int]]:
        return self._read(self.scope()).folders

    def _contents(self, scope: Scope) -> _Contents:
        videos: dict[str, list[ServedVideo]] = {}
        listing = scope.listing()
        for file in listing.files.values():
            if not (frames := listing.entry(file, self._frames)):
                continue
            has_speech = bool((lines := listing.linked(file, SpeechStream.kind)) and lines.rows)
            known = file.content, file.state, frames.seconds, bool(frames.damage), has_speech
            video = ServedVideo(Path(file.path), *known)
            videos.setdefault(video.id, []).append(video)
        every = [copy.path.parents for copies in videos.values() for copy in copies]
        counts = Counter(folder for parents in every for folder in parents)
        direct = {parents[0] for parents in every}
        # A folder that holds every video, and none directly, would narrow nothing.
        folders = {
            hashlib.sha256(os.fsencode(folder)).hexdigest()[:ID_DIGITS]: (folder, count)
            for folder, count in sorted(counts.items())
            if folder in direct or (count < len(every) and self._is_offered(folder))
        }
        return _Contents(videos, folders)

    def _is_offered(self, folder: Path) -> bool:
        roots = self._within and map(os.path.realpath, self._within)
        return any(map(folder.is_relative_to, roots)) if roots else True
