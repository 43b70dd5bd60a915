"""The first stage of search: from a query to candidates in one stream."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.core.words import Order
from vidspan.media.images import ImageSpec, Pixels
from vidspan.streams.candidate import Candidate, Video
from vidspan.streams.spec import StreamData, StreamSpec, VideoInput


@dataclass(frozen=True)
class Query:
    text: str
    read_images: Callable[[ImageSpec], Sequence[Pixels]] | None  # for a search by image
    relevance: Callable[[Floats, QueryFeatures], Floats]  # of each of some images
    progress: Progress
    features: QueryFeatures | None = None  # if the text was encoded already, in a batch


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
