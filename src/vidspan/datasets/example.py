"""The common type that every annotation format is read into."""

import typing
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, between

CLIP_SECONDS = 2.0  # of the clips that QVHighlights and TVSum rate

TIME_COLUMNS = 'A table needs two columns headed "start" and "end"'  # ends a message

QueryId = int | str


class Protocol(StrEnum):
    """A benchmark's evaluation protocol."""

    QVHIGHLIGHTS = "qvhighlights"
    RECALL = "recall"  # Charades-STA, ActivityNet Captions, TACoS, and users' own labels
    TVSUM = "tvsum"
    YOUTUBE = "youtube"


@dataclass(frozen=True, eq=False)
class Ratings:
    """Per-clip highlight ratings, on their benchmark's scale."""

    protocol: Protocol
    values: Floats  # (clips, raters)
    fractions: Floats | None = None  # (clips, 2) of the video's length, if not every CLIP_SECONDS


@dataclass(frozen=True, eq=False)
class Example:
    qid: QueryId
    query: str
    video: str
    duration: float | None = None
    windows: Floats | None = None  # (n, 2) seconds. None: not labelled. Empty: nothing matches.
    ratings: Ratings | None = None
    category: str = ""
    content: str = ""  # the SHA-256 of the video that was labelled, if it is known
    rejected: Floats | None = None  # (n, 2) seconds that do not match
    is_complete: bool = False  # whether its author says that `windows` has every occurrence
    kind: str = ""  # of query, in the user's words. Each kind is also scored on its own.
    scene: str = ""  # shared by videos that are not independent, such as those of one camera
    near_miss: bool = False  # nothing matches, but something in the video nearly does

    @property
    def has_only_rejections(self) -> bool:
        return self.windows is None and self.rejected is not None

    @property
    def is_exhaustive(self) -> bool:
        """Whether it says that the rest of its video does not match."""
        return self.windows is not None and (self.is_complete or not len(self.windows))

    def saliency_clips(self, video_duration: float) -> Floats:
        """The spans, in seconds, for which a prediction gives saliency."""
        if self.ratings is None:
            count = max(int(video_duration / CLIP_SECONDS + 0.05), 1)  # 149.97 s is 75 clips
        elif self.ratings.fractions is None:
            count = len(self.ratings.values)
        else:
            return self.ratings.fractions * video_duration
        return between(CLIP_SECONDS * np.arange(count + 1))


class ExampleFeatures(typing.Protocol):
    """A provider of video and query features for examples."""

    def video(self, example: Example) -> VideoFeatures: ...
    def query(self, example: Example) -> QueryFeatures: ...
