"""One video's folder in the store, which reads its streams and encodes those that are missing."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from vidspan.core.errors import VideoError, is_passing, reason, warn
from vidspan.core.files import FileState
from vidspan.core.locks import try_lock
from vidspan.core.progress import Progress
from vidspan.library.files.fingerprint import file_state, hash_of_first
from vidspan.library.store import stream_file
from vidspan.library.store.feature_store import FeatureStore
from vidspan.media.container import probe_duration
from vidspan.media.frames import FrameReader
from vidspan.streams.spec import Beginning, FrameWatcher, StreamData, StreamSpec

# A process that holds a stream's lock and saves nothing for this long is taken to be suspended.
MAX_WAIT_SECONDS = 120.0
_DOUBTFUL_END_SECONDS = 2.0  # of a file that was still being written


class Version(NamedTuple):
    content: str
    size: int  # bytes
    duration: float  # seconds


class VideoFolder:
    """Implements `VideoInput`."""

    def __init__(
        self, store: FeatureStore, path: Path, progress: Progress, earlier: Version | None = None
    ) -> None:
        """`earlier` is what the path held when it was last indexed."""
        self.watchers: dict[str, FrameWatcher] = {}
        self.notes: list[str] = []
        self._store, self.path, self.progress = store, path, progress
        self.state = file_state(path)
        self.content = store.fingerprints.of(path, progress, self.state)
        self.grew_from = earlier if earlier and self._starts_with(earlier) else None
        self._folder = store.folder_of(self.content)
        self.encoded: set[str] = set()  # the names of the files that were not stored before

    @cached_property
    def duration(self) -> float:
        """The duration in seconds. Loaded `edges` override it, as a header may be wrong."""
        if stated := probe_duration(self.path):
            return stated
        deque(reader := FrameReader(self.path), maxlen=0)
        return reader.duration

    def expect(self, streams: Iterable[StreamSpec]) -> None:
        """Lets the streams that will be loaded next watch the frames as they are decoded."""
        self.watchers = {stream.kind: w for stream in streams if (w := stream.watcher())}

    def has(self, stream: StreamSpec) -> bool:
        try:
            return self._file(stream).exists()
        except OSError as error:  # either answer could lead to encoding again
            raise _unreadable(self._file(stream), error) from error

    def load(self, stream: StreamSpec) -> StreamData | None:
        resolved = stream.resolve(self)
        return self.read_or_encode(resolved) if resolved else None

    def read_or_encode(self, stream: StreamSpec) -> StreamData:
        data = _read(self._file(stream), stream) or self._encode(stream)
        if "edges" in data.arrays:
            vars(self).setdefault("duration", float(data.arrays["edges"][-1]))
        return data

    def stored(self, kind: str) -> list[StreamData]:
        files, found = self._folder.glob(f"{kind}-*.safetensors"), []
        for file in sorted(files, key=lambda file: file.stat().st_mtime_ns, reverse=True):
            with suppress(stream_file.DamagedFileError, OSError):
                found.append(stream_file.read(file))
        return found

    def beginning(self, stream: StreamSpec) -> Beginning | None:
        if self.grew_from and (until := self.grew_from.duration - _DOUBTFUL_END_SECONDS) > 0:
            with suppress(stream_file.DamagedFileError, OSError):
                return Beginning(self._store.read(self.grew_from.content, stream.file_name), until)
        return None

    def read_partial(self, stream: StreamSpec) -> StreamData | None:
        return _read(self._file(stream, ".partial"), stream)

    def write_partial(self, stream: StreamSpec, data: StreamData) -> None:
        if file_state(self.path) == self.state:
            with self._store.writing():
                stream_file.write(self._file(stream, ".partial"), data)
            self._store.on_checkpoint(self.content, data)

    def _starts_with(self, earlier: Version) -> bool:
        if earlier.size >= self.state.size:
            return False
        return hash_of_first(earlier.size, self.path, self.progress) == earlier.content

    def _file(self, stream: StreamSpec, suffix: str = ".safetensors") -> Path:
        return (self._folder / stream.file_name).with_suffix(suffix)

    def _encode(self, stream: StreamSpec) -> StreamData:
        probe_duration(self.path)  # so that a file that is no video leaves nothing in the store
        file = self._file(stream)
        with self._locked(stream):
            # Whoever held the lock has probably done the work, or replaced a damaged file.
            if data := _read(file, stream, quietly=True):
                return data
            self._store.unsaved[file] = data = stream.encode(self)
            self.encoded.add(file.name)
            if file_state(self.path) != self.state:
                warn(
                    f"{self.path}: it changed while it was read, as if it is still being recorded, "
                    "so its features were not stored. Index it again when it is complete."
                )
                return data
            with self._store.writing():
                stream_file.write(file, data)
                self._store.unsaved.pop(file, None)
                self._file(stream, ".partial").unlink(missing_ok=True)
            return data

    @contextmanager
    def _locked(self, stream: StreamSpec) -> Iterator[None]:
        """Locks a stream to avoid duplicate work. Writes are atomic, so timing out is safe."""
        lock = FileLock(self._file(stream, ".lock"))
        try:
            with self._store.writing():
                self._folder.mkdir(parents=True, exist_ok=True)
                if not try_lock(lock, 0):
                    self._wait(lock, self._file(stream, ".partial"))
            yield
        finally:
            lock.release()

    def _wait(self, lock: FileLock, partial: Path) -> None:
        last_save, saved_at = None, time.monotonic()
        label = f"Waiting for another process to encode {self.path.name}"
        with self.progress.task(label) as report:
            while not try_lock(lock, 0.5) and time.monotonic() - saved_at < MAX_WAIT_SECONDS:
                report(0)
                if (save := FileState.at(partial)) != last_save:
                    last_save, saved_at = save, time.monotonic()


def _read(file: Path, stream: StreamSpec, *, quietly: bool = False) -> StreamData | None:
    try:
        return stream_file.read(file, stream.version)
    except (stream_file.DamagedFileError, OSError) as error:
        if is_passing(error):  # encoding may take hours, and the file is probably intact
            raise _unreadable(file, error) from error
        if not (quietly or isinstance(error, FileNotFoundError | NotADirectoryError)):
            warn(f"{file}: these stored features cannot be read, so they are recomputed.")
        return None


def _unreadable(file: Path, error: Exception) -> VideoError:
    return VideoError(f"{file}: these stored features cannot be read ({reason(error)}). Try again.")
