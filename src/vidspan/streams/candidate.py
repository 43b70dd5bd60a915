"""A span that may match a query, and the files that it lies in."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

from vidspan.core.features import VideoFeatures
from vidspan.core.recording import Recording
from vidspan.core.spans import are_alike, as_spans
from vidspan.core.tracks import Box, Track

_LINE_MIN_SCORE = 0.3  # of speech, text on screen and sounds, whatever the model
_SLIVER = 1e-4  # seconds of a file, which only rounding puts within a moment


class Video(NamedTuple):
    name: str  # for display
    path: str  # absolute
    content: str  # its SHA-256
    duration: float = math.inf  # seconds
    recording: Recording = Recording()
    copies: tuple[str, ...] = ()  # the names of the other files that it stands for
    size: int = 0  # bytes

    @property
    def quality(self) -> tuple[int, int]:
        """Of two copies, the original has the higher."""
        return self.recording.pixels or 0, self.size


class Part(NamedTuple):
    """A span of one file."""

    video: Video
    start: float
    end: float


class Chain:
    """Files of one recording, each of which starts where the last one ends."""

    def __init__(self, videos: Sequence[Video]) -> None:
        self.videos = tuple(videos)
        self.edges = list(accumulate((video.duration for video in videos), initial=0.0))
        self.starts = {video.path: at for video, at in zip(videos, self.edges, strict=False)}


@dataclass(frozen=True, eq=False)
class Candidate:
    """A span that may match the query. Times are seconds from the start of its `video`.

    In a recording that is the file with its best frame, and it may start before that or end after.
    """

    video: Video
    start: float
    end: float
    score: float
    matched: tuple[str, ...]
    said: str | None = None
    features: VideoFeatures | None = None  # of the segment that it lies in
    chain: Chain | None = None  # the files round it, if its video is part of a recording
    track: Track | None = None  # of the thing that matches best
    is_of_one_thing: bool = False  # whether it is that track's, so that others' may overlap it
    peak: float | None = None  # the time of its best frame
    min_score: float = _LINE_MIN_SCORE  # the default `--min-score`; a grounder sets its own
    written: str | None = None
    origin: float = 0.0  # the time in the video at which `features` start
    is_frontier: bool = False  # if it is a match, a deeper search may find more
    is_excluded: bool = False  # whether it shows what `--not` names
    is_verified: bool = False  # whether a verifier has seen it
    is_accepted: bool = False  # whether the user has, and says that it matches

    @property
    def region(self) -> Box | None:
        """Where in the frame it happens."""
        return self.track.hull() if self.track else None

    @property
    def bounds(self) -> tuple[float, float]:
        """The start and the end of the footage that it lies in."""
        if not self.chain:
            return 0.0, self.video.duration
        own = self.chain.starts[self.video.path]
        return -own, self.chain.edges[-1] - own

    @property
    def own_part(self) -> Part:
        """What lies in its `video`."""
        end = min(self.end, self.video.duration) if self.chain else self.end
        return Part(self.video, max(self.start, 0.0), end)

    @property
    def parts(self) -> list[Part]:
        """Its span in each file that it crosses, in order."""
        if not self.chain:
            return [self.own_part]
        start, end = self.start - self.bounds[0], self.end - self.bounds[0]
        edges = self.chain.edges
        crossed = slice(bisect_right(edges, start + _SLIVER) - 1, bisect_left(edges, end - _SLIVER))
        return [
            Part(video, round(max(start - at, 0.0), 6), round(min(end - at, video.duration), 6))
            for video, at in zip(self.chain.videos[crossed], edges[crossed], strict=False)
        ]

    @property
    def is_refused(self) -> bool:
        """Whether no score makes it a match, as its query is a denial that cannot be answered."""
        return self.min_score == math.inf

    @property
    def best_time(self) -> float:
        """Its `peak`, or its middle if it was not found by its frames."""
        return round((self.start + self.end) / 2, 6) if self.peak is None else self.peak

    def in_its_best_file(self) -> "Candidate":
        if not self.chain:
            return self
        time = min(self.best_time, self.end - 2 * _SLIVER) - self.bounds[0]
        return self.counted_from(
            self.chain.videos[bisect_right(self.chain.edges, time + _SLIVER) - 1]
        )

    def counted_from(self, video: Video) -> "Candidate":
        """With its times from the start of another file, if that is in its chain."""
        if not self.chain or video.path == self.video.path or video.path not in self.chain.starts:
            return self
        shift = self.chain.starts[self.video.path] - self.chain.starts[video.path]
        return replace(
            self,
            video=video,
            start=round(self.start + shift, 6),
            end=round(self.end + shift, 6),
            peak=None
            if self.peak is None
            else max(round(self.peak + shift, 6), self.start + shift),
            track=self.track and self.track.shifted(shift),
        )

    def overlap(self, other: "Candidate") -> float:
        ours = self.counted_from(other.video)
        shared = min(ours.end, other.end) - max(ours.start, other.start)
        return max(shared, 0.0) if ours.video.content == other.video.content else 0.0

    def is_like(self, other: "Candidate") -> bool:
        """Whether they are at about the same time, in whatever videos, and not of two things."""
        ours = self.counted_from(other.video)
        theirs = other.counted_from(ours.video)
        if ours.end <= theirs.start or theirs.end <= ours.start:
            return False
        are_things = ours.is_of_one_thing and theirs.is_of_one_thing
        if (
            are_things
            and ours.track
            and theirs.track
            and not ours.track.coincides_with(theirs.track)
        ):
            return False
        return bool(are_alike(*as_spans([(ours.start, ours.end), (theirs.start, theirs.end)])))
