"""The first stage of search: from a query to candidates in one stream."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.recording import Recording
from vidspan.core.regions import Box
from vidspan.core.spans import Floats
from vidspan.core.words import Order
from vidspan.media.images import ImageSpec, Pixels
from vidspan.streams.spec import StreamData, StreamSpec, VideoInput

_LINE_MIN_SCORE = 0.3  # of speech, text on screen and sounds, whatever the model


@dataclass(frozen=True)
class Query:
    text: str
    read_image: Callable[[ImageSpec], Pixels] | None  # for a search by image
    relevance: Callable[[Floats, QueryFeatures], Floats]  # of each of some images
    progress: Progress
    features: QueryFeatures | None = None  # if the text was encoded already, in a batch


class Video(NamedTuple):
    name: str  # for display
    path: str  # absolute
    content: str  # its SHA-256
    duration: float = math.inf  # seconds
    recording: Recording = Recording()
    copies: tuple[str, ...] = ()  # the names of the other files that it stands for


@dataclass(frozen=True, eq=False)
class Candidate:
    """A span of a video that may match the query. Times are in seconds."""

    video: Video
    start: float
    end: float
    score: float
    matched: tuple[str, ...]
    said: str | None = None
    features: VideoFeatures | None = None  # of the segment that it lies in
    region: Box | None = None  # where in the frame it happens
    peak: float | None = None  # the time of its best frame
    min_score: float = _LINE_MIN_SCORE  # the default `--min-score`; a grounder sets its own
    written: str | None = None
    origin: float = 0.0  # the time in the video at which `features` start
    is_frontier: bool = False  # if it is a match, a deeper search may find more
    excluded_at: float | None = None  # a time at which it shows what `--not` names
    is_verified: bool = False  # whether a verifier has seen it

    @property
    def is_excluded(self) -> bool:
        return self.excluded_at is not None

    @property
    def is_refused(self) -> bool:
        """Whether no score makes it a match, as its query is a denial that cannot be answered."""
        return self.min_score == math.inf

    @property
    def best_time(self) -> float:
        """Its `peak`, or its middle if it was not found by its frames."""
        return round((self.start + self.end) / 2, 6) if self.peak is None else self.peak

    def overlap(self, other: "Candidate") -> float:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0.0) if self.video.content == other.video.content else 0.0

    def is_like(self, other: "Candidate") -> bool:
        """Whether their times, in whatever videos, share more than a fifth of the shorter."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared > min(self.end - self.start, other.end - other.start) / 5


class Hit(NamedTuple):
    similarity: float
    key: int  # of the stream file
    position: int
    vector: Floats


class StreamIndex(Protocol):
    """One stream of the videos being searched. A key identifies one video's stream file."""

    @property
    def videos(self) -> Mapping[int, Video]:
        """Each is looked up in the catalogue when it is asked for."""

    @property
    def durations(self) -> Floats:
        """The seconds of each of the `videos`."""

    def key_of(self, content: str) -> int | None:
        """Returns the key of a video's file, for a stream that does not depend on sidecars."""

    def nearest(self, vector: Floats, count: int) -> list[Hit]:
        """Returns the rows with the highest dot product, best first."""

    def with_words(self, text: str, count: int, order: Order) -> list[tuple[int, int]]:
        """Returns the key and position of the best texts that contain all these words."""

    def containing(self, parts: Sequence[str]) -> list[tuple[int, int]]:
        """Returns the key and position of every text that has one of these, ignoring spaces."""

    def read(self, key: int) -> StreamData:
        """Reads a stream file."""

    def remembered(self, key: int, make: Callable[[], VideoFeatures]) -> VideoFeatures:
        """Returns what `make` gave for this key lately, or else calls it."""

    def sibling(self, stream: StreamSpec) -> "StreamIndex":
        """Returns another stream of the same search, for the videos that have it stored."""

    def open(self, key: int) -> VideoInput:
        """Opens the video, to load its other streams."""


class Retriever(Protocol):
    """Finds candidates in one stream. It is built once per query, and called for each page."""

    @property
    def grounding_query(self) -> QueryFeatures | None:
        """The query for a grounder, if the candidates are segments and not yet moments."""

    def retrieve(self, index: StreamIndex, count: int) -> list[Candidate]:
        """Returns enough candidates for the best `count` moments, in any order."""
