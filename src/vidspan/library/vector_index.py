"""The rows of one encoder's streams in LanceDB. It only saves time, and can be made again.

The table itself says which streams it has, and each stream is added in one commit. So whenever a
process dies, nothing else can be out of step with it.
"""

import hashlib
import os
import shutil
import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from vidspan.core.errors import reason, warn
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.encoders.source import Source
from vidspan.library import rows
from vidspan.library.fingerprint import State
from vidspan.library.rows import Rows

FOLDER = "index"
_TABLE, _DAMAGED = "rows", "damaged"
_ROWS_PER_COMMIT = 50_000
_LEAST_ROWS_TO_PARTITION = 20_000  # fewer are as quickly gone through
_ROWS_PER_PARTITION = 4096
_MOST_LOOSE_ROWS, _MOST_SMALL_FILES = 10_000, 32  # before they are merged in
# A sentence lies far from every picture, so its best rows are spread over many partitions.
_PROBES = 128
_REFINED = 4  # times as many rows as are wanted are compared exactly; one bit ranks coarsely


class Hit(NamedTuple):
    similarity: float
    key: int  # of the stream
    place: int
    vector: Floats


class _Opened(NamedTuple):
    table: Any
    keys: frozenset[int]
    stamp: State | None  # of the folder of its commits


def name_for(source: Source) -> str:
    digest = hashlib.sha256(f"{source.name}@{source.revision}".encode()).hexdigest()
    return f"{digest[:16]}-v{rows.VERSION}"


class VectorIndex:
    """Threads may share it. Writers take turns; readers never wait."""

    def __init__(self, home: Path, name: str) -> None:
        self._folder = home / FOLDER / name
        self._commits = self._folder / f"{_TABLE}.lance" / "_versions"
        self._opened: _Opened | None = None
        self._opening = threading.Lock()

    def nearest(
        self, vector: Floats, count: int, among: Collection[int]
    ) -> tuple[list[Hit], frozenset[int]]:
        """The best rows of those of these streams that it has, and all that it has."""
        for is_last_try in (False, False, True):  # a writer may tidy away the files being read
            try:
                opened = self._current()
                return (_nearest(opened, vector, count, among), opened.keys) if opened else _NOTHING
            except Exception as error:  # LanceDB raises nothing narrower
                self._opened = None
                if is_last_try:
                    warn(
                        f"{self._folder}: the vector index cannot be read ({reason(error)}), so "
                        "searching is slow until `vidspan index` makes it again."
                    )
                    with suppress(OSError):
                        (self._folder / _DAMAGED).touch()
        return _NOTHING

    def update(
        self,
        wanted: Callable[[], Collection[int]],
        read: Callable[[int], Rows | None],
        progress: Progress,
    ) -> None:
        """Makes it hold just the `wanted` streams, which are asked for again in its turn."""
        if self._is_up_to_date(wanted()):
            return
        with self._writing():
            if (self._folder / _DAMAGED).exists():
                shutil.rmtree(self._folder)
            try:
                self._update(set(wanted()), read, progress)
            except Exception as error:
                if "No space left" in str(error):  # starting again would lose what is there
                    raise
                shutil.rmtree(self._folder, ignore_errors=True)
                self._update(set(wanted()), read, progress)

    def keep_only(self, keys: Collection[int]) -> None:
        """Also gives back the room that the others took."""
        with self._writing():
            opened = self._open()
            if opened and opened.keys.isdisjoint(keys):
                shutil.rmtree(self._folder)
            elif opened and (stale := opened.keys.difference(keys)):
                opened.table.delete(_one_of(stale))
                _tidy(opened.table, materialize_deletions_threshold=0.0)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                yield
        except Exception as error:
            warn(
                f"{self._folder}: the vector index cannot be brought up to date ({reason(error)}), "
                "so searching may be slow. Make room, and run `vidspan index` again."
            )

    def _update(
        self, wanted: set[int], read: Callable[[int], Rows | None], progress: Progress
    ) -> None:
        opened = self._open()
        table, present = opened[:2] if opened else (None, frozenset())
        if table is not None and (stale := present - wanted):
            table.delete(_one_of(stale))
        missing = progress.each("Building the vector index", sorted(wanted - present))
        for batch in _batches((key, own) for key in missing if (own := read(key))):
            if table is None:
                table = _connect(self._folder).create_table(_TABLE, batch, mode="overwrite")
            else:
                table.add(batch)
        if table is not None and (chore := _chore(table)):
            with progress.task("Arranging the vector index"):
                chore(table)

    def _current(self) -> _Opened | None:
        """For readers: opened again whenever a commit was made, or the folder was replaced."""
        with self._opening:
            if self._opened is None or self._opened.stamp != self._stamp():
                self._opened = self._open()
            return self._opened

    def _open(self) -> _Opened | None:
        """A writer has its own, as writing would change a reader's table but not its keys."""
        stamp = self._stamp()
        if not any(self._commits.glob("*.manifest")):
            return None
        table = _connect(self._folder).open_table(_TABLE)
        keys = table.search().select(["key"]).limit(None).to_arrow()["key"]
        return _Opened(table, frozenset(keys.unique().to_pylist()), stamp)

    def _stamp(self) -> State | None:
        return State.at(self._commits)

    def _is_up_to_date(self, wanted: Collection[int]) -> bool:
        """This needs no turn, so it neither waits for a writer nor fails in a read-only home."""
        with suppress(Exception):  # whatever is wrong, a writer deals with it
            if not (self._folder / _DAMAGED).exists() and (opened := self._current()):
                return opened.keys == set(wanted) and _chore(opened.table) is None
        return False


_NOTHING = (list[Hit](), frozenset[int]())


def _connect(folder: Path) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")  # it would write to standard error
    import lancedb  # this takes two seconds, which a small library is spared

    return lancedb.connect(folder)


def _one_of(keys: Iterable[int]) -> str:
    return f"key IN ({', '.join(map(str, keys))})"


def _nearest(opened: _Opened, vector: Floats, count: int, among: Collection[int]) -> list[Hit]:
    inside = opened.keys.intersection(among)
    if not inside:
        return []
    # With few streams in scope, their rows are spread thinly, so more partitions are looked in.
    probes = _PROBES * len(opened.keys) // len(inside)
    query = opened.table.search(vector).distance_type("dot").nprobes(probes).refine_factor(_REFINED)
    if outside := opened.keys - inside:
        is_most = len(outside) < len(inside)
        query = query.where(f"NOT {_one_of(outside)}" if is_most else _one_of(inside))
    found = query.select(["key", "place", "vector", "_distance"]).limit(count).to_arrow()
    vectors = found["vector"].combine_chunks().flatten().to_numpy().reshape(-1, len(vector))
    columns = 1 - found["_distance"].to_numpy(), found["key"].to_numpy(), found["place"].to_numpy()
    return list(map(Hit, *(column.tolist() for column in columns), vectors.astype(np.float32)))


def _batches(streams: Iterable[tuple[int, Rows]]) -> Iterator[Any]:
    held, count = [], 0
    for key, own in streams:
        held.append((np.full(len(own.places), key), own.places, own.vectors.astype(np.float16)))
        if (count := count + len(own.places)) >= _ROWS_PER_COMMIT:
            yield _as_table(held)
            held, count = [], 0
    if held:
        yield _as_table(held)


def _as_table(parts: list[Any]) -> Any:
    import pyarrow

    keys, places, vectors = map(np.concatenate, zip(*parts, strict=True))
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    return pyarrow.table({"key": keys, "place": places.astype(np.int32), "vector": column})


def _chore(table: Any) -> Callable[[Any], None] | None:
    """What the table needs to be quick, if anything."""
    count, names = table.count_rows(), [index.name for index in table.list_indices()]
    if count >= _LEAST_ROWS_TO_PARTITION:
        if (name := _index_name(count)) not in names:
            return _partition
        if table.index_stats(name).num_unindexed_rows > _MOST_LOOSE_ROWS:
            return _tidy
    files = table.stats()["fragment_stats"]["num_fragments"]
    return _tidy if files > count // _ROWS_PER_COMMIT + _MOST_SMALL_FILES else None


def _index_name(count: int) -> str:
    """It changes when the rows pass a power of two, and partitions are then learnt anew."""
    return f"rows_{count.bit_length()}"


def _partition(table: Any) -> None:
    from lancedb.index import BTree, IvfRq

    count = table.count_rows()
    partitions = max(count // _ROWS_PER_PARTITION, 1)
    config = IvfRq("dot", partitions, num_bits=1, max_iterations=12, sample_rate=128)
    table.create_index("key", config=BTree())
    for old in [index.name for index in table.list_indices() if "vector" in index.columns]:
        table.drop_index(old)
    table.create_index("vector", config=config, name=_index_name(count))
    _tidy(table)


def _tidy(table: Any, **options: Any) -> None:
    """Merges small files, takes loose rows into the partitions, and drops what a crash left."""
    options["target_rows_per_fragment"] = _ROWS_PER_COMMIT  # so that large ones are left alone
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "optimize")  # it warns for readers; ours try again
        table.optimize(
            cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options
        )
