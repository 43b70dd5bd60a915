"""The feature store: a folder for each video's content, and in it a file for each stream."""

import errno
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

import platformdirs
from filelock import FileLock

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.features import FeatureSpec, VideoFeatures
from vidspan.core.files import write_atomically
from vidspan.core.locks import try_to_lock
from vidspan.core.progress import SILENT, Progress, Report
from vidspan.core.quality import Quality
from vidspan.encoders.encoder import Encoder
from vidspan.encoders.video import SECONDS_BETWEEN_SAVES, Unfinished, encode_video
from vidspan.library import array_file, feature_file
from vidspan.library.array_file import Arrays, Contents
from vidspan.library.fingerprint import file_state, fingerprint
from vidspan.media.container import probe_duration

_Stored = TypeVar("_Stored")
_READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)
# A process that holds a video's lock and saves nothing for this long is taken to be suspended.
PATIENCE_SECONDS = 6 * SECONDS_BETWEEN_SAVES


def default_home() -> Path:
    home = os.environ.get("VIDSPAN_HOME") or platformdirs.user_data_dir("vidspan", False)
    return Path(home).expanduser()


class FeatureStore:
    def __init__(self, home: Path, progress: Progress = SILENT) -> None:
        self._home = home
        self._progress = progress
        self._has_warned = False

    def features(
        self, video: Path, encoder: Encoder, quality: Quality | None = None
    ) -> VideoFeatures:
        """They are made if they are not stored. With no quality, the best that is stored serves."""
        state = file_state(video)
        content = fingerprint(video, self._home / "paths", self._progress)
        specs = map(encoder.spec, [quality] if quality else reversed(Quality))
        stored = (self._read(feature_file.read, self._file(content, s), s) for s in specs)
        features = next(filter(None, stored), None)
        if features is None:
            quality = quality or Quality.BALANCED
            spec = encoder.spec(quality)
            with self._turn_to_encode(video, file := self._file(content, spec)):
                # Whoever held the lock has probably done the work, or replaced a damaged file.
                features = self._read(feature_file.read, file, spec, quietly=True)
                features = features or self._encode(video, state, encoder, quality, file)
        if features.damage:
            warn(f"{video}: {features.damage}. Only what could be decoded is searched.")
        return features

    def stream(
        self,
        video: Path,
        name: str,
        spec: FeatureSpec,
        duration: float,
        make: Callable[[Report], Arrays],
    ) -> Contents:
        """Any stream but the picture. It is made in one go, and `make` reports in seconds."""
        state = file_state(video)
        file = self._file(fingerprint(video, self._home / "paths", self._progress), spec, name)
        if stored := self._read(array_file.read, file, spec):
            return stored
        with self._turn_to_encode(video, file):
            if stored := self._read(array_file.read, file, spec, quietly=True):
                return stored
            with self._progress.task(f"Listening to {video.name}", duration) as report:
                return self._keep(video, state, file, Contents(make(report), spec))

    def _file(self, content: str, spec: FeatureSpec, name: str = "picture") -> Path:
        settings = hashlib.sha256(json.dumps(asdict(spec), sort_keys=True).encode()).hexdigest()
        return self._home / "videos" / content[:2] / content / f"{name}-{settings[:16]}.safetensors"

    def _encode(
        self, video: Path, state: list[int], encoder: Encoder, quality: Quality, file: Path
    ) -> VideoFeatures:
        spec, partial = encoder.spec(quality), _partial(file)

        def save(unfinished: Unfinished) -> None:
            if file_state(video) == state:
                with self._writing():
                    write_atomically(partial, feature_file.serialise_unfinished(unfinished, spec))

        resume = self._read(feature_file.read_unfinished, partial, spec)
        total, done = probe_duration(video), resume.position if resume else 0.0
        with self._progress.task(f"Encoding {video.name}", total, done) as report:
            features = encode_video(
                video, encoder, quality, resume=resume, save=save, report=report
            )
        # Rounded as the file rounds them, so that a video's first search agrees with later ones.
        kept = self._keep(video, state, file, feature_file.contents_of(features, spec))
        return feature_file.features_in(kept)

    def _keep(self, video: Path, state: list[int], file: Path, contents: Contents) -> Contents:
        if file_state(video) == state:
            with self._writing():
                write_atomically(file, contents.serialise())
                _partial(file).unlink(missing_ok=True)
        else:
            warn(f"{video}: the file changed while it was read, so its features were not stored.")
        return contents

    def _read(
        self,
        read: Callable[[Path, FeatureSpec], _Stored],
        file: Path,
        spec: FeatureSpec,
        *,
        quietly: bool = False,
    ) -> _Stored | None:
        try:
            return read(file, spec)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (array_file.DamagedFileError, OSError):
            if not quietly:
                warn(f"{file}: these stored features cannot be read, so they are made again.")
            return None

    @contextmanager
    def _turn_to_encode(self, video: Path, file: Path) -> Iterator[None]:
        """The lock only spares doing work twice. Writes are atomic, so going without it is safe."""
        lock = FileLock(file.with_suffix(".lock"))
        try:
            with self._writing():
                file.parent.mkdir(parents=True, exist_ok=True)
                if not try_to_lock(lock, 0):
                    self._wait(lock, video, _partial(file))
            yield
        finally:
            lock.release()

    def _wait(self, lock: FileLock, video: Path, partial: Path) -> None:
        last_save, saved_at = 0, time.monotonic()
        with self._progress.task(f"Waiting for another process to encode {video.name}") as report:
            while not try_to_lock(lock, 0.5) and time.monotonic() - saved_at < PATIENCE_SECONDS:
                report(0)
                with suppress(OSError):
                    if (save := partial.stat().st_mtime_ns) != last_save:
                        last_save, saved_at = save, time.monotonic()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"{self._home}: features cannot be stored here ({reason(error)})"
            if error.errno not in _READ_ONLY:
                raise VidspanError(
                    f"{problem}. Make room, or set VIDSPAN_HOME to another folder."
                ) from error
            if not self._has_warned:
                self._has_warned = True
                warn(f"{problem}, so videos are encoded each time. Set VIDSPAN_HOME to keep them.")


def _partial(file: Path) -> Path:
    return file.with_suffix(".partial")
