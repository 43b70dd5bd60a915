"""The store, the catalogue and the vector indexes of one home, kept in step."""

import heapq
import os
import threading
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path

import numpy as np

from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats
from vidspan.encoders.source import Source
from vidspan.library.array_file import Contents, DamagedFileError
from vidspan.library.catalogue import Catalogue, Stream
from vidspan.library.places import absolute
from vidspan.library.rows import Rows, rows_of
from vidspan.library.store import FeatureStore
from vidspan.library.vector_index import Hit, VectorIndex, name_for

# Reading this many clips takes about as long as importing LanceDB. It is some 40 hours of video.
MOST_EXACT_ROWS = 50_000
_ROWS_PER_FILE = 20  # what opening one costs


class LostStreamError(Exception):
    """A stream that the catalogue lists is gone or damaged."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream


def is_large(streams: Collection[Stream]) -> bool:
    return sum(stream.rows + _ROWS_PER_FILE for stream in streams) > MOST_EXACT_ROWS


class Holdings:
    """Threads may share it."""

    def __init__(self, home: Path, progress: Progress = SILENT) -> None:
        self.store, self.catalogue = FeatureStore(home, progress), Catalogue(home)
        self._index = cache(lambda source: VectorIndex(home, name_for(source)))
        self._kept: dict[Stream, Rows] = {}  # for exact search, oldest first
        self._kept_rows, self._keeping = 0, threading.Lock()

    def read(self, stream: Stream) -> Contents:
        try:
            return self.store.read(stream.content, stream.name)
        except (DamagedFileError, OSError) as error:
            self.catalogue.remove(streams=[stream])  # so that the next indexing makes it again
            raise LostStreamError(stream) from error

    def duration_of(self, video: Path) -> float | None:
        """As decoding found it, if this very file is in the library."""
        if not os.path.exists(video):  # noqa: PTH110 (Path.exists may raise)
            return None
        listing = self.catalogue.listing([path := absolute(str(video))])
        if (file := listing.files.get(path)) is None or not file.state.holds_for(path):
            return None
        own = listing.streams[file.content].values()
        return next((stream.seconds for stream in own if stream.name.startswith("picture")), None)

    def nearest(
        self, source: Source, streams: Mapping[int, Stream], vector: Floats, count: int
    ) -> list[Hit]:
        """Best first. Few streams, and those that the index lacks, are searched exactly."""
        hits, indexed, least = list[Hit](), frozenset[int](), -np.inf
        if is_large(streams.values()):
            hits, indexed = self._index(source).nearest(vector, count, streams.keys())
        for key in streams.keys() - indexed:
            vectors, places = self._rows(streams[key])
            similarities = vectors @ vector
            best = np.argsort(-similarities)[:count]
            best = best[similarities[best] >= least]
            hits = hits + [
                Hit(float(similarities[n]), key, int(places[n]), vectors[n]) for n in best
            ]
            if len(hits) > 2 * count:
                hits = _best(hits, count)
                least = hits[-1].similarity
        return _best(hits, count)

    def update_index(
        self, source: Source, listed: Callable[[], Mapping[int, Stream]], progress: Progress
    ) -> None:
        """`listed` gives all of that encoder's streams that the library searches, by key."""
        streams = dict(listed())

        def wanted() -> Collection[int]:
            streams.update(now := listed())
            return now.keys()

        def read(key: int) -> Rows | None:
            try:
                return rows_of(self.read(streams[key]))
            except LostStreamError:
                return None

        if is_large(streams.values()):
            self._index(source).update(wanted, read, progress)

    def _rows(self, stream: Stream) -> Rows:
        if (rows := self._kept.get(stream)) is None:
            rows = rows_of(self.read(stream))
            with self._keeping:
                self._kept_rows += len(rows.places) * (stream not in self._kept)
                self._kept[stream] = rows
                while self._kept_rows > MOST_EXACT_ROWS:
                    self._kept_rows -= len(self._kept.pop(next(iter(self._kept))).places)
        return rows


def _best(hits: list[Hit], count: int) -> list[Hit]:
    return heapq.nlargest(count, hits, key=lambda hit: hit[:3])
