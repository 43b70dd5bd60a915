"""The videos that one search covers, in one store or several, and each stream's index of them."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from cachetools import LRUCache, cached

from vidspan.core.boundary import Boundary
from vidspan.core.features import VideoFeatures
from vidspan.core.files import FileState
from vidspan.core.progress import Progress
from vidspan.core.recording import Recording
from vidspan.core.spans import Floats
from vidspan.core.words import Order
from vidspan.library import inventory
from vidspan.library.catalogue import full_text
from vidspan.library.catalogue.catalogue import FileEntry, Listing, StreamEntry, stream_key
from vidspan.library.catalogue.stream_table import StreamTable
from vidspan.library.storage import LibraryStorage, best_hits
from vidspan.library.store.video_folder import VideoFolder
from vidspan.streams.candidate import Video
from vidspan.streams.retriever import Hit
from vidspan.streams.spec import StreamData, StreamSpec

_CACHED_VIDEOS = 4096
_CACHED_CLIPS = 4096  # three hours, or about 60 MB with what grounders derive from them


class MissingFileError(Exception):
    """A video that was found has been deleted, changed or unplugged since it was indexed."""


@dataclass(frozen=True, eq=False)
class Scope:
    """It holds no list of files: those that a search finds are looked up in the catalogue."""

    storages: tuple[LibraryStorage, ...]
    progress: Progress
    roots: tuple[str, ...] | None  # the paths at or under which its files are, or anywhere
    name_of: Callable[[str], str | None]  # a path's name to show, or None to leave it out
    is_verified: bool = False  # whether the files were just checked
    boundary: Boundary | None = None  # for a server: nothing behind a link out of it is searched
    lost: frozenset[int] = frozenset()  # the keys of stream files that cannot be read
    derived: dict[Any, Any] = field(default_factory=dict, init=False)  # what others keep with it
    _indexes: dict[StreamSpec, "ScopedIndex"] = field(default_factory=dict, init=False)

    def index(self, stream: StreamSpec) -> "ScopedIndex":
        if stream not in self._indexes:
            self._indexes[stream] = ScopedIndex(self, stream)
        return self._indexes[stream]

    def listing(self) -> Listing:
        """Reads all that is known of its files, which a plain search never needs."""
        return self.merged(storage.catalogue.listing(self.roots) for storage in self.storages)

    def merged(self, listings: Iterable[Listing]) -> Listing:
        """Joins the stores' listings, without the files of other scopes.

        A path's entry is that of the first store which could use the file.
        """
        found = Listing()
        for listing in listings:
            for path, file in listing.files.items():
                earlier = found.files.get(path)
                if (not earlier or (earlier.problem and file.content)) and self.name_of(path):
                    found.files[path], content = file, file.content
                    found.streams[content] = listing.streams[content] | found.streams[content]
        return found

    @cached_property
    def usable(self) -> frozenset[str]:
        """The paths of its files, but for those that were skipped."""
        paths = chain.from_iterable(s.catalogue.paths(self.roots) for s in self.storages)
        return frozenset(filter(self.name_of, paths))

    @cached_property
    def states(self) -> dict[str, FileState]:
        """The state in which each of its files was indexed."""
        each = (storage.catalogue.states(self.roots) for storage in reversed(self.storages))
        return {path: state for one in each for path, state in one.items() if self.name_of(path)}

    def is_current(self, file: FileEntry) -> bool:
        """Whether a file is still there as it was indexed, and within the boundary."""
        if self.boundary and not self.boundary.contains(file.path):
            return False
        return inventory.is_current(file, self.storages[0].store.fingerprints, self.progress)

    def confined(self, boundary: Boundary) -> Self:
        """Leaves out the files behind links that lead out, which `vidspan index` does follow."""
        paths = chain.from_iterable(s.catalogue.states(self.roots) for s in self.storages)
        outside = set(boundary.outside(paths))
        return replace(self.only(lambda path: path not in outside), boundary=boundary)

    def only(self, is_wanted: Callable[[str], bool]) -> Self:
        return replace(self, name_of=lambda path: self.name_of(path) if is_wanted(path) else None)

    def at(self, *paths: str) -> Self:
        """Narrows it to some files, without reading the rest of the catalogue."""
        return replace(self.only(set(paths).__contains__), roots=paths)

    def video(self, video: Video) -> Self:
        return self.at(video.path)

    def each_video(self) -> list[Self]:
        """A scope for each distinct video, with its copies."""
        copies: dict[str, list[str]] = {}
        for file in self.listing().files.values():
            copies.setdefault(file.content, []).append(file.path)
        return [self.at(*paths) for content, paths in copies.items() if content]

    def without_missing(self) -> Self:
        """The same scope is returned while the same files are missing, so it keeps its caches."""
        files = self.listing().files.values()
        return self._verified(frozenset(f.path for f in files if self.is_current(f)))

    @cached_property
    def _verified(self) -> Callable[[frozenset[str]], Self]:
        return lru_cache(1)(lambda paths: replace(self.only(paths.__contains__), is_verified=True))

    def without(self, lost: StreamEntry) -> Self:
        return replace(self, lost=self.lost | {lost.key})


class ScopedIndex:
    """The `StreamIndex` of a scope. Identical files count once, under the first name."""

    def __init__(self, scope: Scope, stream: StreamSpec) -> None:
        self._scope, self._stream, self._names = scope, stream, stream.readable_names()
        self.tables: dict[LibraryStorage, StreamTable] = {}
        paths, contents = set[str](), set[str]()
        for storage in scope.storages:
            found = {p: e for p, e in self._scan(storage).items() if p not in paths}
            # What an earlier store has is not searched again, whatever its quality here.
            self.tables[storage] = StreamTable(
                e for e in found.values() if self._identity(e) not in contents
            )
            paths.update(found)
            contents.update(map(self._identity, found.values()))
        self._file_count, self.videos = len(paths), _Videos(self)
        self.durations = np.concatenate([table.seconds for table in self.tables.values()])
        self._files = lru_cache(_CACHED_VIDEOS)(self._read_files)
        recent = LRUCache[int, VideoFeatures](_CACHED_CLIPS, _clip_count)
        self._remembered = cached(recent, lambda key, _: key, threading.Lock())(_made)

    @cached_property
    def lacking(self) -> list[str]:
        """The paths of the scope's usable files that do not have this stream."""
        scope = self._scope
        if self._file_count == len(scope.usable):
            return []
        return sorted(scope.usable.difference(*map(self._scan, scope.storages)))

    @property
    def has_rows(self) -> bool:
        return any(table.keys_with_rows for table in self.tables.values())

    def key_of(self, content: str) -> int | None:
        keys = (stream_key(content, name) for name in self._names)
        return next((key for key in keys if key in self.videos), None)

    def keys_as_long_as(self, seconds: float, tolerance: float) -> list[int]:
        return [
            self._key_list[n] for n in np.flatnonzero(abs(self.durations - seconds) < tolerance)
        ]

    def seconds(self, key: int) -> float:
        return self._locate(key)[1].seconds

    def video(self, key: int) -> Video:
        files = self._files(key)
        if not self._scope.is_verified:
            files = [file for file in files if self._scope.is_current(file)]
        if not files:
            raise MissingFileError
        name, *copies = (self._scope.name_of(file.path) or file.path for file in files)
        first, seconds = files[0], self.seconds(key)
        recording = first.recording or Recording()
        size = first.state.size
        return Video(name, first.path, first.content, seconds, recording, tuple(copies), size)

    def nearest(self, vector: Floats, count: int) -> list[Hit]:
        each = (s.nearest(self._stream, t, vector, count) for s, t in self.tables.items())
        return best_hits(list(chain.from_iterable(each)), count)

    def with_words(self, text: str, count: int, order: Order) -> list[tuple[int, int]]:
        expression = full_text.expression(text, order)
        each = (s.catalogue.lines_matching(expression, k, count) for s, k in self._keys.items())
        return [(stream_key(*line[:2]), line[2]) for line in chain.from_iterable(each)]

    def containing(self, parts: Sequence[str]) -> list[tuple[int, int]]:
        squashed = [full_text.indexed(part).replace(" ", "") for part in parts]
        each = (s.catalogue.lines_containing(squashed, k) for s, k in self._keys.items())
        return [(stream_key(*line[:2]), line[2]) for line in chain.from_iterable(each)]

    def read(self, key: int) -> StreamData:
        storage, entry = self._locate(key)
        return storage.read(entry)

    def remembered(self, key: int, make: Callable[[], VideoFeatures]) -> VideoFeatures:
        return self._remembered(key, make)

    def sibling(self, stream: StreamSpec) -> "ScopedIndex":
        return self._scope.index(stream)

    def open(self, key: int) -> VideoFolder:
        storage, entry = self._locate(key)
        video = VideoFolder(storage.store, Path(self.video(key).path), self._scope.progress)
        video.duration = entry.seconds
        return video

    def _scan(self, storage: LibraryStorage) -> dict[str, StreamEntry]:
        """Each file's best entry."""
        scope, found = self._scope, dict[str, StreamEntry]()

        def visit(path: str, entry: StreamEntry) -> None:
            if scope.name_of(path) and not (scope.lost and entry.key in scope.lost):
                best = found.setdefault(path, entry)
                if best.name != entry.name:
                    found[path] = min(best, entry, key=lambda one: self._names.index(one.name))

        storage.catalogue.scan(scope.roots, self._stream, visit)
        if scope.boundary and not self._names:
            for path in self._read_through_links(storage, dict(found)):
                del found[path]
        return found

    def _read_through_links(
        self, storage: LibraryStorage, entries: dict[str, StreamEntry]
    ) -> Iterator[str]:
        """The files whose stream may come from a sidecar outside the boundary."""
        options = replace(self._stream.options, boundary=self._scope.boundary)
        stream = replace(self._stream, options=options)
        for path, entry in entries.items():
            if stream.links_out(Path(path)):
                file = storage.catalogue.listing([path]).files.get(path)
                link = file.links.get(stream.kind) if file else None
                # If it was indexed again since the scan, the digest vouches for another entry.
                digest = link.digest if link and link.name == entry.name else ""
                if not digest.startswith(stream.for_path(Path(path))[1]):
                    yield path

    def _identity(self, entry: StreamEntry) -> str:
        return entry.content if self._names else entry.content + entry.name

    def _locate(self, key: int) -> tuple[LibraryStorage, StreamEntry]:
        return next((s, e) for s, table in self.tables.items() if (e := table.get(key)))

    def _read_files(self, key: int) -> list[FileEntry]:
        """The scope's files that have a stream file, in the order of its roots."""
        scope, entry = self._scope, self._locate(key)[1]
        listing = scope.merged(s.catalogue.copies(entry.content) for s in scope.storages)
        files = list(listing.files.values())
        if not self._names:
            files = [f for f in files if (e := listing.entry(f, self._stream)) and e.key == key]
        if len(files) > 1 and (roots := scope.roots):
            files.sort(key=lambda f: [not Path(f.path).is_relative_to(root) for root in roots])
        return files

    @cached_property
    def _key_list(self) -> list[int]:
        """In the order of `durations`."""
        return list(self.videos)

    @cached_property
    def _keys(self) -> dict[LibraryStorage, dict[tuple[str, str], None]]:
        return {s: dict.fromkeys(e[:2] for e in table.values()) for s, table in self.tables.items()}


def _clip_count(features: VideoFeatures) -> int:
    return len(features.times) + len(features.regions.spans)


def _made(key: int, make: Callable[[], VideoFeatures]) -> VideoFeatures:
    return make()


class _Videos(Mapping[int, Video]):
    def __init__(self, index: ScopedIndex) -> None:
        self._index, self._tables = index, index.tables.values()

    def __getitem__(self, key: int) -> Video:
        return self._index.video(key)

    def __contains__(self, key: object) -> bool:
        return any(key in table for table in self._tables)

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._tables)

    def __len__(self) -> int:
        return sum(map(len, self._tables))
