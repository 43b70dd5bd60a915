"""The feature store, the catalogue and the vector indexes of one home, kept consistent."""

import heapq
import math
import os
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from vidspan.core.errors import VidspanError, is_passing, reason, warn
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.library.catalogue.catalogue import Catalogue, StreamEntry
from vidspan.library.catalogue.stream_table import StreamTable
from vidspan.library.files.paths import absolute
from vidspan.library.store.feature_store import FeatureStore
from vidspan.library.store.stream_file import DamagedFileError
from vidspan.library.vector_index import FOLDER, NoHardLinksError, VectorIndex, name_for
from vidspan.streams.retriever import Hit
from vidspan.streams.spec import Rows, StreamData, StreamSpec

# Reading this many clips takes about as long as importing LanceDB. It is some 40 hours of video.
MAX_EXACT_ROWS = 50_000
_ROWS_PER_FILE = 20  # the cost of opening one, in rows
# What a quick check reads at most: about a second's worth.
_CHECKED_CATALOGUE_BYTES, _CHECKED_INDEX_BYTES = 32 * 2**20, 256 * 2**20


class LostStreamError(VidspanError):
    """A stream file that the catalogue lists cannot be read."""

    def __init__(self, entry: StreamEntry, error: Exception) -> None:
        self.entry, self.cause, self.remedy = entry, "are damaged or missing", "Index it again."
        if is_passing(error):
            self.cause, self.remedy = f"cannot be read ({reason(error)})", "Try again."
        super().__init__(f"This video's stored features {self.cause}. {self.remedy}")


def is_large(*tables: StreamTable) -> bool:
    """Whether these streams together are large enough to need a vector index."""
    rows = sum(int(t.rows.sum()) + _ROWS_PER_FILE * len(t.keys_with_rows) for t in tables)
    return rows > MAX_EXACT_ROWS


class LibraryStorage:
    """Reads stream files and finds nearest neighbours in them. It is thread-safe."""

    def __init__(self, home: Path) -> None:
        self.store, self.catalogue = FeatureStore(home), Catalogue(home)
        self._index = cache(lambda encoder: VectorIndex(home, name_for(encoder)))
        lru = LRUCache[Any, Rows](MAX_EXACT_ROWS, lambda rows: len(rows.positions))
        # By their number too, as a draft's rows grow.
        cache_rows = cached(lru, lambda _, entry: (*entry[:2], entry.rows), threading.Lock())
        self._cached_rows = cache_rows(self._rows)
        self._has_warned_of_links = False

    def check(self, *, is_thorough: bool = False) -> None:
        """Looks for silent damage to the catalogue and the vector indexes, and mends it."""
        self.catalogue.check(math.inf if is_thorough else _CHECKED_CATALOGUE_BYTES)
        for index in self.indexes():
            index.check(math.inf if is_thorough else _CHECKED_INDEX_BYTES)

    def indexes(self) -> list[VectorIndex]:
        home = self.store.home
        # The store may be in a folder where the user has an `index` too.
        folders = home.glob(f"{FOLDER}/{'[0-9a-f]' * 16}-v*/")
        return [VectorIndex(home, folder.name) for folder in folders]

    def read(self, entry: StreamEntry) -> StreamData:
        try:
            with suppress(OSError):  # a video is not left out for one failed read
                return self.store.read(entry.content, entry.name)
            return self.store.read(entry.content, entry.name)
        except (DamagedFileError, OSError) as error:
            if not is_passing(error):
                self.catalogue.remove(streams=[entry])  # so that the next indexing makes it again
            raise LostStreamError(entry, error) from error

    def duration_of(self, video: Path, kind: str) -> float | None:
        """Returns the duration recorded for a kind of stream, if the file is indexed unchanged."""
        if not os.path.exists(video):  # noqa: PTH110 (Path.exists may raise)
            return None
        listing = self.catalogue.listing([path := absolute(str(video))])
        if (file := listing.files.get(path)) is None or not file.state.is_unchanged(path):
            return None
        entries = listing.streams[file.content].values()
        return next((entry.seconds for entry in entries if entry.name.startswith(f"{kind}-")), None)

    def nearest(
        self, stream: StreamSpec, entries: StreamTable, vector: Floats, count: int
    ) -> list[Hit]:
        """Returns the most similar rows, best first. Files in no index are searched exactly."""
        hits, indexed, threshold = list[Hit](), frozenset[int](), -np.inf
        keys = entries.keys_with_rows
        if is_large(entries):
            hits, indexed = self._index(stream.encoder).nearest(vector, count, entries)
        for key in keys - indexed:
            vectors, positions = self._cached_rows(stream, entries[key])
            cosines = vectors @ vector
            best = np.argsort(-cosines)[:count]
            best = best[cosines[best] >= threshold]
            hits = hits + [Hit(float(cosines[n]), key, int(positions[n]), vectors[n]) for n in best]
            if len(hits) > 2 * count:
                hits = best_hits(hits, count)
                threshold = hits[-1].similarity
        return best_hits(hits, count)

    def update_index(
        self,
        streams: Sequence[StreamSpec],
        entries_of: Callable[[StreamSpec], StreamTable],
        progress: Progress,
    ) -> None:
        """Syncs the vector index of these streams' shared encoder with their catalogue entries."""
        files: dict[int, tuple[StreamSpec, StreamEntry]] = {}

        def wanted() -> Collection[int]:
            now = {k: (s, e) for s in streams for k, e in entries_of(s).items() if e.rows}
            files.update(now)
            return now.keys()

        def read(key: int) -> Rows | None:
            with suppress(LostStreamError):
                return self._rows(*files[key])
            return None

        if not is_large(*map(entries_of, streams)):
            return
        try:
            self._index(streams[0].encoder).update(wanted, read, progress)
        except NoHardLinksError as error:
            if not self._has_warned_of_links:  # each encoder has an index, and a watcher repeats
                self._has_warned_of_links = True
                warn(str(error))

    def _rows(self, stream: StreamSpec, entry: StreamEntry) -> Rows:
        return stream.rows(self.read(entry))


def best_hits(hits: list[Hit], count: int) -> list[Hit]:
    return heapq.nlargest(count, hits, key=lambda hit: hit[:3])
