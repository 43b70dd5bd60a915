"""The videos that a server offers. Clients name them by id, and never by path."""

import hashlib
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from vidspan.api.engine import Engine
from vidspan.core.errors import NotFoundError, printable
from vidspan.core.files import distinct_endings
from vidspan.encoders.model_ref import Encoders
from vidspan.library.catalogue.catalogue import FileEntry
from vidspan.search.scope import Scope
from vidspan.streams.frames.stream import FrameStream
from vidspan.streams.spec import IndexOptions
from vidspan.streams.speech.stream import SpeechStream

ID_DIGITS = 20
_MAX_DEPARTED = 1000


@dataclass(frozen=True)
class ServedVideo:
    path: Path
    content: str
    file: FileEntry = field(compare=False)  # so that a video can be a cache's key
    duration: float
    is_damaged: bool
    has_speech: bool
    is_partial: bool  # whether it has only a draft
    title: str = ""  # its name, after as many folders as tell it from the others

    @property
    def id(self) -> str:
        return self.content[:ID_DIGITS]

    @property
    def copy_id(self) -> str:
        """Tells it from the other files with the same content."""
        return id_of(self.path)


class _Contents(NamedTuple):
    videos: dict[str, list[ServedVideo]]  # by id, with each of its copies
    folders: dict[str, tuple[Path, int]]  # by id, with the number of videos at any depth


class VideoRegistry:
    def __init__(
        self, engine: Engine, encoders: Encoders, paths: Sequence[str], uploads: Path
    ) -> None:
        """Offers the videos under `paths` and `uploads`, or with no paths the whole library."""
        self._engine, self._frames = engine, FrameStream(IndexOptions(encoders))
        self.uploads, self.within = uploads, [*paths, str(uploads)] if paths else None
        self._read = lru_cache(maxsize=1)(self._contents)
        self._departed = LRUCache[str, str](_MAX_DEPARTED)  # titles by id
        self._titles: dict[str, str] = {}  # of the latest contents, by id
        self._lock = threading.Lock()
        self.missing: set[Path] = set()  # the files that were asked for, and were gone or changed
        self.on_missing: Callable[[Path], None] = lambda path: None

    def scope(self, folder: str | None = None, video: str | None = None) -> Scope:
        whole = self._engine.scope(self.within, is_confined=True)
        if video is not None:
            return whole.at(str(self.get(video).path))
        if folder is None:
            return whole
        if folder not in self.folders():
            raise NotFoundError("The library has no such folder.")
        root = str(self.folders()[folder][0])
        start = os.path.join(root, "")  # noqa: PTH118 (for the last separator)
        return replace(whole.only(lambda path: path.startswith(start)), roots=(root,))

    def partial(self, scope: Scope) -> set[str]:
        """The contents of the scope's videos that have only a draft."""
        drafts = self._engine.drafts
        table = scope.index(self._frames).tables.get(drafts) if drafts else None
        return {entry.content for entry in table.values()} if table else set()

    def present(self, within: Scope | None = None) -> list[ServedVideo]:
        """Lists one copy of each video whose file is still as it was indexed."""
        each = list(self._read(scope := self.scope()).videos.values())
        if within and within is not scope:
            each = [[c for c in copies if within.name_of(str(c.path))] for copies in each]
        return [video for copies in each if (video := self._first_present(copies, scope))]

    def find(self, video: str, preferred: str = "") -> ServedVideo | None:
        """Returns an existing copy of a video, by id or SHA-256: the `preferred` if possible.

        That is a path, or a `copy_id`.
        """
        copies = self._read(scope := self.scope()).videos.get(video[:ID_DIGITS], ())
        ordered = sorted(copies, key=lambda copy: preferred not in (str(copy.path), copy.copy_id))
        return self._first_present(ordered, scope)

    def get(self, video: str, preferred: str = "") -> ServedVideo:
        if found := self.find(video, preferred):
            return found
        if name := self.last_name(video):
            raise NotFoundError(f"{printable(name)} was deleted, moved or changed.")
        raise NotFoundError("That video is not in the library, or its file is gone or changed.")

    def last_name(self, video: str) -> str | None:
        with self._lock:
            return self._titles.get(video[:ID_DIGITS]) or self._departed.get(video[:ID_DIGITS])

    def _first_present(self, copies: Iterable[ServedVideo], scope: Scope) -> ServedVideo | None:
        for copy in copies:
            if scope.is_current(copy.file):
                self.missing.discard(copy.path)
                return copy
            if copy.path not in self.missing:
                self.missing.add(copy.path)
                self.on_missing(copy.path)
        return None

    def folders(self) -> dict[str, tuple[Path, int]]:
        return self._read(self.scope()).folders

    def _contents(self, scope: Scope) -> _Contents:
        videos: dict[str, list[ServedVideo]] = {}
        listing = scope.listing()
        titles, partial = distinct_endings(listing.files), self.partial(scope)
        for file in listing.files.values():
            if not (frames := listing.entry(file, self._frames)):
                continue
            has_speech = bool((lines := listing.linked(file, SpeechStream.kind)) and lines.rows)
            video = ServedVideo(
                path=Path(file.path),
                content=file.content,
                file=file,
                duration=frames.seconds,
                is_damaged=bool(frames.damage),
                has_speech=has_speech,
                is_partial=file.content in partial,
                title=titles[file.path],
            )
            videos.setdefault(video.id, []).append(video)
        self._remember(videos)
        self.missing &= set(map(Path, listing.files))
        every = [copy.path.parents for copies in videos.values() for copy in copies]
        counts = Counter(folder for parents in every for folder in parents)
        direct = {parents[0] for parents in every}
        # A folder that holds every video, and none directly, would narrow nothing.
        folders = {
            id_of(folder): (folder, count)
            for folder, count in sorted(counts.items())
            if folder in direct or (count < len(every) and self._is_offered(folder))
        }
        return _Contents(videos, folders)

    def _remember(self, videos: dict[str, list[ServedVideo]]) -> None:
        """Keeps the titles of the last videos to leave, for messages about them."""
        with self._lock:
            self._departed.update(
                {k: title for k, title in self._titles.items() if k not in videos}
            )
            self._titles = {key: copies[-1].title for key, copies in videos.items()}

    def _is_offered(self, folder: Path) -> bool:
        roots = self.within and map(os.path.realpath, self.within)
        return any(map(folder.is_relative_to, roots)) if roots else True


def id_of(path: Path | str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:ID_DIGITS]
