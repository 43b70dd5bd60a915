"""The one interface that every model offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.encoders.source import Encoders
from vidspan.models.cues.background import PER_MEAN, PER_SPREAD

if TYPE_CHECKING:  # pydantic is slow to import
    from vidspan.datasets.layouts import Layout


@dataclass(frozen=True, eq=False)
class Grounding:
    spans: Floats  # (moments, 2) seconds, best first
    scores: Floats  # (moments,) the probability of an IoU of 0.5 or more with a true moment
    saliency: Floats  # (clips,) how well each of the video's clips matches; higher is better


def probability(logits: Floats) -> Floats:
    """The sigmoid, in a form that cannot overflow."""
    chances: Floats = (1 + np.tanh(logits / 2)) / 2
    return chances


def log_odds(chances: Floats) -> Floats:
    bounded = chances.clip(1e-7, 1 - 1e-7)
    logits: Floats = np.log(bounded / (1 - bounded))
    return logits


class Grounder(Protocol):
    @property
    def min_score(self) -> float:
        """The default score below which a moment counts as no match."""

    @property
    def layout(self) -> "Layout | None":
        """The feature files that it reads, or None if it reads what an encoder makes."""

    @property
    def longest(self) -> float | None:
        """Seconds: of the videos in that layout that it was trained on, if that is known."""

    @property
    def encoders(self) -> Encoders | None:
        """Those that it was trained with, or None if any will do."""

    def prepare(self, progress: Progress) -> None:
        """Does any slow work that is needed only once. `ground` would do it too, but silently."""

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        """The best `count` moments, however low they score, and always at least one."""


def ground_each(
    grounder: Grounder, videos: Sequence[VideoFeatures], query: QueryFeatures, count: int
) -> list[Grounding]:
    """A grounder may offer a method of this name, if it is faster at several videos together."""
    if videos and (at_once := getattr(grounder, "ground_each", None)):
        return list(at_once(videos, query, count))
    return [grounder.ground(video, query, count) for video in videos]


def merits_of(embeddings: Floats, query: QueryFeatures, grounder: Grounder) -> Floats:
    """Each picture's similarity to the query, less what is chance."""
    return np.asarray(embeddings @ query.embedding - _head_starts(embeddings, query, grounder))


def _head_starts(embeddings: Floats, query: QueryFeatures, grounder: Grounder) -> Floats:
    """How much of each picture's similarity to any sentence is chance, up to a constant.

    A grounder may offer a method `head_starts`, if it has more to go by than everyday sentences.
    """
    if own := getattr(grounder, "head_starts", None):
        return np.asarray(own(embeddings))
    if not len(query.references):
        return np.zeros(len(embeddings))
    everyday = embeddings @ query.references.T
    return np.asarray(PER_MEAN * everyday.mean(axis=1) + PER_SPREAD * everyday.std(axis=1))
