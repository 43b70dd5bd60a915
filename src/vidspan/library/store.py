"""The feature store: a folder for each video's content, and in it a file for each stream."""

import copy
import errno
import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import platformdirs
from filelock import FileLock

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.features import FeatureSpec, VideoFeatures
from vidspan.core.files import write_atomically
from vidspan.core.locks import try_to_lock
from vidspan.core.progress import SILENT, Progress, Report
from vidspan.core.quality import Quality
from vidspan.encoders.encoder import Encoder
from vidspan.encoders.sampling import sampling_name
from vidspan.encoders.source import Source
from vidspan.encoders.video import SECONDS_BETWEEN_SAVES, Unfinished, encode_video
from vidspan.library import array_file, feature_file
from vidspan.library.array_file import Arrays, Contents
from vidspan.library.fingerprint import Fingerprints, State, file_state
from vidspan.media.container import probe_duration

_Stored = TypeVar("_Stored")
_SUFFIX = ".safetensors"
_READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)
# A process that holds a video's lock and saves nothing for this long is taken to be suspended.
PATIENCE_SECONDS = 6 * SECONDS_BETWEEN_SAVES


def default_home() -> Path:
    home = os.environ.get("VIDSPAN_HOME") or platformdirs.user_data_dir("vidspan", False)
    return Path(home).expanduser().absolute()


def picture_spec(source: Source, quality: Quality) -> FeatureSpec:
    return FeatureSpec(source.name, source.revision, sampling_name(quality))


def picture_names(source: Source, quality: Quality | None) -> list[str]:
    """Of the files that would serve, best first."""
    return [_name("picture", picture_spec(source, own)) for own in _serving(quality)]


def damage_warning(video: object, damage: str) -> str:
    return f"{video}: {damage}. Only what could be decoded is searched."


class Stored(NamedTuple):
    file: Path
    contents: Contents
    is_new: bool = False


class FeatureStore:
    def __init__(self, home: Path, progress: Progress = SILENT) -> None:
        self.home, self.progress = home, progress
        self.fingerprints = Fingerprints(home / "paths")
        self._unwritten: dict[Path, Contents] = {}  # what was made but could not be stored
        self._warned: set[str] = set()
        self._latest: tuple[Path, State, str] | None = None

    def reporting_to(self, progress: Progress) -> Self:
        twin = copy.copy(self)
        twin.progress = progress
        return twin

    def content_of(self, video: Path) -> str:
        """Its fingerprint. A file too young for a note is not read again for each stream."""
        known, latest = (video, file_state(video)), self._latest
        if latest is None or latest[:2] != known:
            self._latest = latest = (*known, self.fingerprints.of(video, self.progress))
        return latest[2]

    def folder_of(self, content: str) -> Path:
        return self.home.joinpath("videos", content[:2], content)

    def file_of(self, content: str, name: str) -> Path:
        return self.home.joinpath("videos", content[:2], content, name)

    def read(self, content: str, name: str) -> Contents:
        file = self.file_of(content, name)
        return self._unwritten.get(file) or array_file.read(file)

    def features(
        self, video: Path, encoder: Encoder, quality: Quality | None = None
    ) -> VideoFeatures:
        features = feature_file.features_in(self.picture(video, encoder, quality).contents)
        if features.damage:
            warn(damage_warning(video, features.damage))
        return features

    def picture(self, video: Path, encoder: Encoder, quality: Quality | None) -> Stored:
        """It is made if it is not stored. With no quality, the best that is stored serves."""
        state, content, damaged = file_state(video), self.content_of(video), None
        for own in _serving(quality):
            spec = picture_spec(encoder.source, own)
            file = self.file_of(content, _name("picture", spec))
            if contents := self._read(array_file.read, file, spec):
                return Stored(file, contents)
            if os.path.exists(file):  # noqa: PTH110 (Path.exists may raise)
                damaged = own
                break
        quality = damaged or quality or Quality.BALANCED
        spec, total = picture_spec(encoder.source, quality), probe_duration(video)
        file = self.file_of(content, _name("picture", spec))

        def save(unfinished: Unfinished) -> None:
            if file_state(video) == state:
                saved = feature_file.serialise_unfinished(unfinished, spec)
                with self._writing():
                    write_atomically(_partial(file), saved)

        def make() -> Contents:
            encoder.prepare(self.progress)
            resume = self._read(feature_file.read_unfinished, _partial(file), spec)
            done = resume.position if resume else 0.0
            with self.progress.task(f"Encoding {video.name}", total, done) as report:
                features = encode_video(
                    video, encoder, quality, resume=resume, save=save, report=report
                )
            # Rounded as in the file, so that a video's first search agrees with later ones.
            return feature_file.contents_of(features, spec)

        return self._make(video, state, file, spec, make)

    def stream(
        self,
        video: Path,
        kind: str,
        spec: FeatureSpec,
        duration: float,
        make: Callable[[Report], Arrays],
    ) -> Stored:
        """Any stream but the picture. It is made in one go, and `make` reports in seconds."""
        state, file = file_state(video), self.file_of(self.content_of(video), _name(kind, spec))

        def listen() -> Contents:
            with self.progress.task(f"Listening to {video.name}", duration) as report:
                return Contents(make(report), spec)

        contents = self._read(array_file.read, file, spec)
        return Stored(file, contents) if contents else self._make(video, state, file, spec, listen)

    def latest(self, video: Path, kind: str) -> Contents | None:
        """The stream of that kind that was made last, whatever its spec."""
        files = self.folder_of(self.content_of(video)).glob(f"{kind}-*{_SUFFIX}")
        for file in sorted(files, key=lambda file: file.stat().st_mtime_ns, reverse=True):
            with suppress(array_file.DamagedFileError, OSError):
                return array_file.read(file)
        return None

    def cannot_write(self, error: OSError) -> VidspanError:
        return VidspanError(
            f"{self.home}: features cannot be stored here ({reason(error)}). "
            "Make room, or set VIDSPAN_HOME to another folder."
        )

    def _make(
        self, video: Path, state: State, file: Path, spec: FeatureSpec, make: Callable[[], Contents]
    ) -> Stored:
        with self._turn_to_encode(video, file):
            # Whoever held the lock has probably done the work, or replaced a damaged file.
            if contents := self._read(array_file.read, file, spec, quietly=True):
                return Stored(file, contents)
            contents, is_written = make(), False
            if file_state(video) == state:
                with self._writing():
                    write_atomically(file, contents.serialise())
                    _partial(file).unlink(missing_ok=True)
                    is_written = True
            else:
                warn(
                    f"{video}: the file changed while it was read, so its features were not stored."
                )
            if not is_written:
                self._unwritten[file] = contents
            return Stored(file, contents, is_new=True)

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
        with self.progress.task(f"Waiting for another process to encode {video.name}") as report:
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
            if error.errno not in _READ_ONLY:
                raise self.cannot_write(error) from error
            message = (
                f"{self.home}: features cannot be stored here ({reason(error)}), so videos are "
                "encoded each time. Set VIDSPAN_HOME to keep them."
            )
            if message not in self._warned:
                self._warned.add(message)
                warn(message)


def _serving(quality: Quality | None) -> list[Quality]:
    return [quality] if quality else list(reversed(Quality))


def _name(kind: str, spec: FeatureSpec) -> str:
    settings = hashlib.sha256(json.dumps(asdict(spec), sort_keys=True).encode()).hexdigest()
    return f"{kind}-{settings[:16]}{_SUFFIX}"


def _partial(file: Path) -> Path:
    return file.with_suffix(".partial")
