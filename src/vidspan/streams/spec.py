"""The interface of a stream. `docs/internals/architecture.md` shows how to add one."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from vidspan.core.boundary import Boundary
from vidspan.core.features import FeatureSpec
from vidspan.core.progress import Progress
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats, Indices
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.media.images import Pixels

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class IndexOptions:
    encoders: Encoders
    quality: Quality | None = None  # None takes the best that is stored, or else the default
    transcriber: ModelRef | None = None
    requested: frozenset[str] = frozenset()  # the optional streams to encode, by `--match` value
    boundary: Boundary | None = None  # a file beside a video is not read if it leads out of this


@dataclass(frozen=True)
class StreamData:
    """The contents of one stream file."""

    arrays: Arrays
    spec: FeatureSpec
    damage: str = ""  # what was wrong with the video, if not all of it could be decoded

    def group(self, prefix: str) -> Arrays:
        return {k.removeprefix(prefix): v for k, v in self.arrays.items() if k.startswith(prefix)}


class Remark(str):
    """What indexing notes about a file, although it is no cause for a warning."""


class Beginning(NamedTuple):
    """A stream of the same file when it was shorter, as while it is being recorded."""

    data: StreamData
    until: float  # seconds; what follows was near the end, where a frame may have been cut off


class Rows(NamedTuple):
    """A stream's rows in the vector index."""

    vectors: Floats  # (rows, dim), L2-normalised
    positions: Indices  # (rows,): where each lies in the stream, such as a clip's or line's number


class FrameWatcher(Protocol):
    """Sees a thumbnail of each frame that the frame stream decodes, which saves decoding twice."""

    def watch(self, time: float, thumbnail: Pixels) -> None: ...

    def finish(self, duration: float) -> None:
        """Called only if it has seen the whole video."""


class VideoInput(Protocol):
    """A video that is being indexed, with access to its folder in the store."""

    path: Path
    progress: Progress
    watchers: dict[str, FrameWatcher]  # by kind, of the streams that are still to be encoded
    notes: list[str]  # for the user: `resolve` adds what it passed over or read in part

    @property
    def duration(self) -> float: ...  # seconds

    def has(self, stream: "StreamSpec") -> bool:
        """Whether the stream's file exists, intact or not."""

    def load(self, stream: "StreamSpec") -> StreamData | None:
        """Reads a stream, or encodes and stores it. None if the video has no such stream."""

    def stored(self, kind: str) -> list[StreamData]:
        """Reads the streams of a kind, whatever their versions, from the newest."""

    def beginning(self, stream: "StreamSpec") -> Beginning | None:
        """Returns what `encode` can build on, if the file has only grown since it was indexed."""

    def read_partial(self, stream: "StreamSpec") -> StreamData | None:
        """Reads the checkpoint of an interrupted `encode`, if any."""

    def write_partial(self, stream: "StreamSpec", data: StreamData) -> None:
        """Saves a checkpoint for `encode` to resume from."""


@dataclass(frozen=True)
class StreamSpec(ABC):
    """How one stream is encoded, stored and versioned. Instances are pickled to Ray workers."""

    options: IndexOptions
    kind: ClassVar[str]  # the prefix of its file names
    matches: ClassVar[tuple[str, ...]] = ()  # the values of --match that read it, its own first
    is_optional: ClassVar[bool] = False  # if so, it is encoded only when it is asked for
    has_rows: ClassVar[bool] = True  # whether it is in the vector index
    if_missing: ClassVar[str] = ""  # what a video without it lacks
    how_to_add: ClassVar[str] = ""  # a sentence that names the command

    @classmethod
    def is_enabled(cls, options: IndexOptions) -> bool:
        return True

    @property
    @abstractmethod
    def encoder(self) -> ModelRef:
        """The model that makes it. Streams that share one share a vector index."""

    @abstractmethod
    def encode(self, video: VideoInput) -> StreamData:
        """Computes the stream. The store calls this only if it has no file of this `version`."""

    @property
    def version(self) -> FeatureSpec:
        """Everything besides the video that decides the stream's contents."""
        return FeatureSpec(self.encoder.name, self.encoder.revision, f"{self.kind}-1", "none")

    @property
    def file_name(self) -> str:
        digest = hashlib.sha256(json.dumps(asdict(self.version), sort_keys=True).encode())
        return f"{self.kind}-{digest.hexdigest()[:16]}.safetensors"

    def file_names(self) -> list[str]:
        """The files that are up to date, best first.

        A stream that also depends on sidecar files has no fixed name, and returns none.
        The catalogue then links each path to its file.
        """
        return [self.file_name]

    def readable_names(self) -> list[str]:
        """Those, and after them any of earlier versions, which serve until it is encoded anew."""
        return self.file_names()

    def for_path(self, path: Path) -> tuple[Self, str]:
        """Binds a video's sidecar files, and returns their digest. It must be fast.

        The stream is up to date if the digest that it was made with starts with this one.
        """
        return self, ""

    def links_out(self, path: Path) -> list[Path]:
        """Returns the files beside a video that `for_path` passes over, for their boundary."""
        return []

    def resolve(self, video: VideoInput) -> Self | None:
        """Binds what depends on the video itself. None if the video has no such stream."""
        return self

    def watcher(self) -> FrameWatcher | None:
        """Returns a new watcher, which `encode` then finds among the video's `watchers`."""
        return None

    def rows(self, data: StreamData) -> Rows:
        embeddings = data.arrays["embeddings"].astype(np.float32)
        return Rows(embeddings, np.arange(len(embeddings)))

    def texts(self, data: StreamData) -> list[str]:
        """Returns the texts for the full-text index, by position."""
        return []
