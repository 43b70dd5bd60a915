"""The interface of every model: features in, ranked moments and saliency out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import Curve, QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, Indices, are_alike
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.models.embedding_stats import PER_MEAN, PER_SPREAD

if TYPE_CHECKING:  # pydantic is slow to import
    from vidspan.datasets.features.layouts import Layout

NO_TRACK = -1  # for a moment of the whole scene
_MAX_EXCLUDED = 200  # moments of what `--not` names, in one video or segment


@dataclass(frozen=True, eq=False)
class Grounding:
    spans: Floats  # (moments, 2) seconds, best first
    scores: Floats  # (moments,) the probability that each is right
    saliency: Floats  # (clips,) how well each of the video's clips matches; higher is better
    peak: float = 0.0  # the video's highest relevance, if the model's calibration uses it
    tracks: Indices | None = None  # (moments,) the number of each one's thing, or `NO_TRACK`
    is_refused: bool = False  # whether none counts as a match, unless the user sets a threshold
    threshold: float | None = None  # the default `--min-score`, if it is not the model's
    accepted: int = 0  # so many of the first moments are the user's own

    def track(self, number: int) -> int:
        return NO_TRACK if self.tracks is None else int(self.tracks[number])

    def best(self, count: int) -> "Grounding":
        """Orders its moments by their scores, and keeps so many."""
        kept = np.argsort(-self.scores, kind="stable")[:count]
        tracks = None if self.tracks is None else self.tracks[kept]
        return replace(self, spans=self.spans[kept], scores=self.scores[kept], tracks=tracks)

    def best_view(
        self, video: VideoFeatures, query: QueryFeatures, number: int
    ) -> tuple[float, int]:
        """The time of a moment's best frame, and the track of its best crop if it has any."""
        span, regions, own = self.spans[number], video.regions, self.track(number)
        middles, clips = regions.spans.mean(axis=1), video.clips_during(span)
        is_inside = (span[0] <= middles) & (middles <= span[1])
        crops = np.flatnonzero(is_inside if own == NO_TRACK else regions.tracks == own)
        time, track = video.times[clips][self.saliency[clips].argmax()], NO_TRACK
        if len(crops):
            best = crops[query.cosines(regions.embeddings[crops]).argmax()]
            time, track = time if own == NO_TRACK else middles[best], int(regions.tracks[best])
        return round(float(np.clip(time, *span)), 6), track


class Grounder(ABC):
    encoders: Encoders | None = None  # those that it was trained with; None if any will do
    layout: "Layout | None" = None  # the feature files that it reads, in place of raw video
    longest: float | None = None  # seconds: the longest such file that it was trained on
    is_for_a_benchmark = False  # whether it was trained to rank windows that may overlap
    labels: Sequence[Example] = ()  # that a user trained it on, and that its searches follow

    @property
    @abstractmethod
    def min_score(self) -> float:
        """The default score below which a moment counts as no match."""

    @abstractmethod
    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        """Returns the best `count` moments, however low they score, and always at least one."""

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        """Grounds each query in its video."""
        return [self.ground(*pair, count) for pair in zip(videos, queries, strict=True)]

    def prepare(self, progress: Progress) -> None:  # noqa: B027
        """Does slow one-off setup, with progress. Otherwise `ground` does it silently."""

    def is_denial(self, query: QueryFeatures) -> bool:
        """Whether it takes the query to ask for what is not there, as "no cars" does."""
        return False

    def shows_too(
        self, video: VideoFeatures, found: Grounding, wanted: QueryFeatures, other: QueryFeatures
    ) -> NDArray[np.bool_]:
        """Whether each moment that was found for the `wanted` query shows the `other` as well."""
        theirs = self.ground(video, other, _MAX_EXCLUDED)
        matches = theirs.spans[theirs.scores >= self.threshold_for(theirs)]
        return np.asarray(are_alike(found.spans[:, None], matches).any(axis=1))

    def threshold_for(self, found: Grounding) -> float:
        return math.inf if found.is_refused else found.threshold or self.min_score

    def curve(self, video: VideoFeatures, query: QueryFeatures) -> Curve:
        return Curve.of(video, self.ground(video, query, 1).saliency)

    def relevance(self, frames: Floats, query: QueryFeatures) -> Floats:
        """Each frame's cosine similarity to the query, minus that to the reference sentences."""
        if not len(query.references):
            return np.asarray(query.cosines(frames), np.float64)
        chance = frames @ query.references.T
        bias = PER_MEAN * chance.mean(axis=1) + PER_SPREAD * chance.std(axis=1)
        return np.asarray(frames @ query.embedding - bias)


class BatchGrounder(Grounder):
    """A grounder for which one video is a batch of one."""

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        return self.ground_each([video], [query], count)[0]

    @abstractmethod
    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]: ...
