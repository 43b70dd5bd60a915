"""An approximate nearest-neighbour index in LanceDB, for one encoder. It can be rebuilt.

The table itself says which streams it has, and each stream is added in one commit. So whenever a
process dies, nothing else can be out of step with it.
"""

import hashlib
import math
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

from vidspan.core.errors import VidspanError, is_passing, reason, warn
from vidspan.core.files import FileState, supports_hard_links
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.library import checksums
from vidspan.library.catalogue.stream_table import StreamTable
from vidspan.streams.retriever import Hit
from vidspan.streams.spec import Rows

FOLDER = "index"
VERSION = 1  # part of an index's name; increment it when a stream's rows change
_TABLE, _DAMAGED = "rows", "damaged"
_ROWS_PER_COMMIT = 50_000
_MIN_ROWS_TO_PARTITION = 20_000  # fewer are scanned just as fast
_ROWS_PER_PARTITION = 4096
_MAX_UNINDEXED_ROWS, _MAX_SMALL_FILES = 10_000, 32  # before compaction
# A sentence lies far from every frame, so its best rows are spread over many partitions.
# Their number grows as the root of all partitions: 120 of 146 at 1,000 hours.
_PROBES_PER_ROOT = 10
_REFINE_FACTOR = 4  # one-bit codes rank coarsely, so extra rows are compared exactly


class NoHardLinksError(VidspanError):
    """LanceDB commits by making a hard link, and offers no other way on a local drive."""


class _Snapshot(NamedTuple):
    table: Any
    keys: frozenset[int]
    partitions: int
    stamp: FileState | None  # of the folder of its commits


def name_for(encoder: ModelRef) -> str:
    digest = hashlib.sha256(f"{encoder.name}@{encoder.revision}".encode()).hexdigest()
    return f"{digest[:16]}-v{VERSION}"


class VectorIndex:
    """A thread-safe index. Writers hold a file lock; readers never wait for it."""

    def __init__(self, home: Path, name: str) -> None:
        self._home = home
        self._folder = home / FOLDER / name
        self._commits = self._folder / f"{_TABLE}.lance" / "_versions"
        self._snapshot: _Snapshot | None = None
        self._lock = threading.Lock()

    def nearest(
        self, vector: Floats, count: int, among: StreamTable
    ) -> tuple[list[Hit], frozenset[int]]:
        """Returns the nearest rows `among` these streams, and all keys in the index."""
        for is_last_try in (False, False, True):  # a writer may delete the files being read
            try:
                if not (snapshot := self._current()):
                    break
                return _nearest(snapshot, vector, count, among), snapshot.keys
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # a panic in LanceDB is nothing narrower
                self._snapshot = None
                if is_last_try:
                    self._report(error)
        return [], frozenset()

    def update(
        self,
        wanted: Callable[[], Collection[int]],
        read: Callable[[int], Rows | None],
        progress: Progress,
    ) -> None:
        """Syncs the index with the `wanted` keys, which are fetched again under the lock.

        Raises `NoHardLinksError` if its drive has none. An index that was copied there stays.
        """
        if self._is_up_to_date(wanted()):
            return
        if self._lacks_hard_links():
            if not self._has_commits() or (self._folder / _DAMAGED).exists():
                self._delete()
            raise NoHardLinksError(
                f"{self._home}: this drive has no hard links, which the vector index needs, so "
                "searching is exact but slower. For speed, move the store to a drive that has "
                "them, unlike FAT and exFAT."
            )
        with self._writing():
            if (self._folder / _DAMAGED).exists():
                shutil.rmtree(self._folder)
            for is_last_try in (False, True):
                try:
                    self._update(set(wanted()), read, progress)
                    return
                except Exception as error:
                    if isinstance(error, VidspanError) or (is_last_try and is_passing(error)):
                        raise
            # It has failed twice, and not for a fault of the system.
            shutil.rmtree(self._folder, ignore_errors=True)
            self._update(set(wanted()), read, progress)

    def check(self, max_bytes: float) -> None:
        """Deletes the index if a file has changed, which LanceDB would not notice."""
        with suppress(OSError):  # which proves nothing
            if checksums.are_intact(self._folder, max_bytes):
                return
            with FileLock(f"{self._folder}.lock"):  # it may have been rebuilt meanwhile
                if not checksums.are_intact(self._folder, max_bytes):
                    shutil.rmtree(self._folder)
                    warn(f"{self._folder}: the vector index is damaged, so indexing rebuilds it.")

    def keep_only(self, keys: Collection[int]) -> None:
        """Deletes all other streams, and frees their disk space."""
        if self._lacks_hard_links():  # so no row can be deleted, and only the whole can
            if not self._has_only(keys):
                self._delete()
            return
        with self._writing():
            snapshot = self._open()
            if snapshot and snapshot.keys.isdisjoint(keys):
                shutil.rmtree(self._folder)
            elif snapshot and (stale := snapshot.keys.difference(keys)):
                snapshot.table.delete(_one_of(stale))
                _compact(snapshot.table, materialize_deletions_threshold=0.0)

    def _lacks_hard_links(self) -> bool:
        indexes = self._folder.parent  # which may be a link to another drive
        with suppress(OSError):  # writing fails too, and says why
            return not supports_hard_links(indexes if indexes.exists() else self._home)
        return False

    def _has_commits(self) -> bool:
        return any(self._commits.glob("*.manifest"))

    def _has_only(self, keys: Collection[int]) -> bool:
        with suppress(Exception):  # one that cannot be read may hold anything
            if snapshot := self._open():
                return snapshot.keys.issubset(keys)
        return False

    def _delete(self) -> None:
        """Deletes an index to which nothing can write, and which therefore needs no lock."""
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)
        Path(f"{self._folder}.lock").unlink(missing_ok=True)

    def _report(self, error: BaseException) -> None:
        """Warns that reading failed. If that proves damage, it marks the index for rebuilding."""
        until = "for now" if is_passing(error) else "until `vidspan index` rebuilds it"
        warn(
            f"{self._folder}: the vector index cannot be read ({reason(error)}), so searching is "
            f"slow {until}."
        )
        if not is_passing(error):
            with suppress(OSError):
                (self._folder / _DAMAGED).touch()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._folder}.lock"):
                yield
                files = self._folder.glob(f"{_TABLE}.lance/**/*")
                # Its one JSON file, a hint at the latest version, is the only one that changes.
                lasting = (file for file in files if file.is_file() and file.suffix != ".json")
                checksums.record(self._folder, lasting)
        except Exception as error:
            warn(
                f"{self._folder}: the vector index cannot be brought up to date ({reason(error)}), "
                "so searching may be slow. Free some space, and run `vidspan index` again."
            )

    def _update(
        self, wanted: set[int], read: Callable[[int], Rows | None], progress: Progress
    ) -> None:
        snapshot = self._open()
        table, present = snapshot[:2] if snapshot else (None, frozenset())
        if table is not None and (stale := present - wanted):
            table.delete(_one_of(stale))
        missing = progress.each("Building the vector index", sorted(wanted - present))
        for batch in _batches((key, rows) for key in missing if (rows := read(key))):
            if table is None:
                table = _connect(self._folder).create_table(_TABLE, batch, mode="overwrite")
            else:
                table.add(batch)
        if table is not None and (task := _maintenance(table)):
            with progress.task("Optimising the vector index"):
                task(table)

    def _current(self) -> _Snapshot | None:
        """Returns the readers' snapshot, reopened after a commit or if the folder was replaced."""
        with self._lock:
            if self._snapshot is None or self._snapshot.stamp != FileState.at(self._commits):
                self._snapshot = self._open()
            return self._snapshot

    def _open(self) -> _Snapshot | None:
        """Opens a snapshot. Writers need their own, as a write changes `table` but not `keys`."""
        stamp = FileState.at(self._commits)
        if not self._has_commits():
            return None
        table = _connect(self._folder).open_table(_TABLE)
        keys = table.search().select(["key"]).limit(None).to_arrow()["key"]
        return _Snapshot(table, frozenset(keys.unique().to_pylist()), _partitions(len(keys)), stamp)

    def _is_up_to_date(self, wanted: Collection[int]) -> bool:
        """Checks without the lock, so it neither waits for a writer nor fails if read-only."""
        with suppress(Exception):  # whatever is wrong, a writer deals with it
            if not (self._folder / _DAMAGED).exists() and (snapshot := self._current()):
                return snapshot.keys == set(wanted) and _maintenance(snapshot.table) is None
        return False


def _connect(folder: Path) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")  # it would write to standard error
    import lancedb  # this takes two seconds, which a small library is spared

    return lancedb.connect(folder)


def _one_of(keys: Iterable[int]) -> str:
    return f"key IN ({', '.join(map(str, keys))})"


def _nearest(snapshot: _Snapshot, vector: Floats, count: int, among: StreamTable) -> list[Hit]:
    inside = snapshot.keys & among.keys_with_rows
    if not inside:
        return []
    # With few streams in scope, their rows are spread thinly, so more partitions are probed.
    probes = math.ceil(
        _PROBES_PER_ROOT * snapshot.partitions**0.5 * len(snapshot.keys) / len(inside)
    )
    query = snapshot.table.search(vector).distance_type("dot")
    query = query.nprobes(probes).refine_factor(_REFINE_FACTOR)
    if outside := snapshot.keys - inside:
        is_most = len(outside) < len(inside)
        query = query.where(f"NOT {_one_of(outside)}" if is_most else _one_of(inside))
    found = query.select(["key", "place", "vector", "_distance"]).limit(count).to_arrow()
    vectors = found["vector"].combine_chunks().flatten().to_numpy().reshape(-1, len(vector))
    keys, places = found["key"].to_numpy(), found["place"].to_numpy()
    vectors = vectors.astype(np.float32)
    is_known = inside.issuperset(keys.tolist()) and (np.abs(vectors) <= 1).all()
    if not (is_known and ((places >= 0) & (places < among.rows_of(keys))).all()):
        raise ValueError("it has rows that were never written")
    columns = 1 - found["_distance"].to_numpy(), keys, places
    return list(map(Hit, *(column.tolist() for column in columns), vectors))


def _batches(streams: Iterable[tuple[int, Rows]]) -> Iterator[Any]:
    batch, count = [], 0
    for key, (vectors, positions) in streams:
        batch.append((np.full(len(positions), key), positions, vectors.astype(np.float16)))
        if (count := count + len(positions)) >= _ROWS_PER_COMMIT:
            yield _as_table(batch)
            batch, count = [], 0
    if batch:
        yield _as_table(batch)


def _as_table(parts: list[Any]) -> Any:
    import pyarrow

    keys, positions, vectors = map(np.concatenate, zip(*parts, strict=True))
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    return pyarrow.table({"key": keys, "place": positions.astype(np.int32), "vector": column})


def _maintenance(table: Any) -> Callable[[Any], None] | None:
    """Returns the task that the table needs to stay fast, if any."""
    count, names = table.count_rows(), [index.name for index in table.list_indices()]
    if count >= _MIN_ROWS_TO_PARTITION:
        if (name := _index_name(count)) not in names:
            return _partition
        if table.index_stats(name).num_unindexed_rows > _MAX_UNINDEXED_ROWS:
            return _compact
    files = table.stats()["fragment_stats"]["num_fragments"]
    return _compact if files > count // _ROWS_PER_COMMIT + _MAX_SMALL_FILES else None


def _partitions(count: int) -> int:
    return max(count // _ROWS_PER_PARTITION, 1)


def _index_name(count: int) -> str:
    """Returns a name that changes at each power of two rows, so partitions are retrained."""
    return f"rows_{count.bit_length()}"


def _partition(table: Any) -> None:
    from lancedb.index import BTree, IvfRq

    count = table.count_rows()
    config = IvfRq("dot", _partitions(count), num_bits=1, max_iterations=12, sample_rate=128)
    table.create_index("key", config=BTree())
    for old in [index.name for index in table.list_indices() if "vector" in index.columns]:
        table.drop_index(old)
    table.create_index("vector", config=config, name=_index_name(count))
    _compact(table)


def _compact(table: Any, **options: Any) -> None:
    """Merges small files, partitions unindexed rows, and drops what a crash left."""
    options["target_rows_per_fragment"] = _ROWS_PER_COMMIT  # so that large ones are left alone
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "optimize")  # it warns for readers; ours try again
        table.optimize(
            cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options
        )
