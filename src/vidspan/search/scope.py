"""The videos that one search covers, and each stream's index over them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from vidspan.core.progress import Progress
from vidspan.core.recording import Recording
from vidspan.core.spans import Floats
from vidspan.core.words import Order
from vidspan.library.catalogue import full_text
from vidspan.library.catalogue.catalogue import FileEntry, Listing, StreamEntry
from vidspan.library.storage import LibraryStorage
from vidspan.library.store.video_folder import VideoFolder
from vidspan.streams.retriever import Candidate, Hit, Video
from vidspan.streams.spec import StreamData, StreamSpec


class MissingFileError(Exception):
    """A video that was found has been deleted, changed or unplugged since it was indexed."""


@dataclass(frozen=True, eq=False)
class Scope:
    storage: LibraryStorage
    progress: Progress
    listing: Listing
    names: Mapping[str, str]  # the paths to search, each with the name to show
    is_verified: bool = False  # whether the files were just checked
    _indexes: dict[StreamSpec, "ScopedIndex"] = field(default_factory=dict, init=False)

    def index(self, stream: StreamSpec) -> "ScopedIndex":
        if stream not in self._indexes:
            self._indexes[stream] = ScopedIndex(self, stream)
        return self._indexes[stream]

    def files(self, stream: StreamSpec) -> Iterator[tuple[FileEntry, StreamEntry]]:
        """Yields every file that has the stream, copies included."""
        listing, names = self.listing, stream.file_names()
        for file in filter(None, map(listing.files.get, self.names)):
            entry = listing.first_of(file, names) if names else listing.linked(file, stream.kind)
            if entry:
                yield file, entry

    def verified(self, candidates: list[Candidate]) -> list[Candidate]:
        paths = {candidate.video.path for candidate in candidates}
        if not (self.is_verified or all(map(self._is_unchanged, paths))):
            raise MissingFileError
        return candidates

    def only(self, is_wanted: Callable[[str], bool]) -> Self:
        return replace(self, names={p: name for p, name in self.names.items() if is_wanted(p)})

    def each_video(self) -> Iterator[Self]:
        """Yields a scope for each distinct video, with its copies."""
        copies = defaultdict[str, dict[str, str]](dict)
        for file in filter(None, map(self.listing.files.get, self.names)):
            copies[file.content][file.path] = self.names[file.path]
        return (replace(self, names=names) for names in copies.values())

    def without_missing(self) -> Self:
        return replace(self.only(self._is_unchanged), is_verified=True)

    def without(self, lost: StreamEntry) -> Self:
        streams = self.listing.streams
        kept = {name: entry for name, entry in streams[lost.content].items() if entry != lost}
        return replace(self, listing=Listing(self.listing.files, streams | {lost.content: kept}))

    def _is_unchanged(self, path: str) -> bool:
        return path in self.listing.files and self.listing.files[path].state.is_unchanged(path)


class ScopedIndex:
    """The `StreamIndex` of a scope. Copies of a video count once, under the first name."""

    def __init__(self, scope: Scope, stream: StreamSpec) -> None:
        self._storage, self._progress, self._stream = scope.storage, scope.progress, stream
        self._scope = scope
        self.entries, self.videos = dict[int, StreamEntry](), dict[int, Video]()
        for file, entry in scope.files(stream):
            self.entries[key := entry.key] = entry
            video = Video(
                scope.names[file.path],
                file.path,
                file.content,
                entry.seconds,
                file.recording or Recording(),
            )
            self.videos.setdefault(key, video)
        seconds = [entry.seconds for entry in self.entries.values()]
        self.other_seconds = sum(seconds) - max(seconds, default=0.0)

    def nearest(self, vector: Floats, count: int) -> list[Hit]:
        return self._storage.nearest(self._stream, self.entries, vector, count)

    def with_words(self, text: str, count: int, order: Order) -> list[tuple[int, int]]:
        expression = full_text.expression(text, order)
        found = self._storage.catalogue.lines_matching(expression, self._keys, count)
        return [(self._keys[content, name], position) for content, name, position in found]

    def containing(self, parts: Sequence[str]) -> list[tuple[int, int]]:
        squashed = [full_text.indexed(part).replace(" ", "") for part in parts]
        found = self._storage.catalogue.lines_containing(squashed, self._keys)
        return [(self._keys[content, name], position) for content, name, position in found]

    def read(self, key: int) -> StreamData:
        return self._storage.read(self.entries[key])

    def sibling(self, stream: StreamSpec) -> "ScopedIndex":
        return self._scope.index(stream)

    def open(self, key: int) -> VideoFolder:
        video = VideoFolder(self._storage.store, Path(self.videos[key].path), self._progress)
        video.duration = self.entries[key].seconds
        return video

    @cached_property
    def _keys(self) -> dict[tuple[str, str], int]:
        return {entry[:2]: key for key, entry in self.entries.items()}
