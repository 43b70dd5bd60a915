"""Encoder outputs and grounder inputs. Times are seconds as a player shows them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.core.probability import CosineScale
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats

_MIN_SALIENCY_RANGE = 2.0  # so that a flat curve's noise is not magnified


@dataclass(frozen=True)
class FeatureSpec:
    """Everything that decides a video's features. Features are reused only under an equal spec."""

    encoder: str  # a model's name on the hub, or "folder"
    revision: str  # the hub's commit, or a digest of the folder's files
    sampling: str  # names the rule that chose the frames
    normalisation: str = "l2"


@dataclass(frozen=True, eq=False)
class FrameChange:
    """How much each frame differs from the previous one, from 0 to 1.

    Each quarter of a second is represented by its frame of greatest change, with its exact time.
    """

    times: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,)
    whole: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,) over the whole frame
    local: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,) where it changed most

    @cached_property
    def cut_strength(self) -> Floats:
        """(steps,): how far each step stands out from the motion around it; 0 for most."""
        if not len(self.times):
            return np.zeros(0)
        # A cut changes everything. Something that appears in a static shot changes one region.
        return np.maximum(_excess(self.whole, 1.5, 0.03), _excess(self.local, 3.0, 0.1) / 10)


def _excess(signal: Floats, factor: float, floor: float) -> Floats:
    """How far a signal rises above a floor plus a multiple of its running median."""
    neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(signal, 4, mode="reflect"), 9)
    excess: Floats = np.maximum(signal - factor * np.median(neighbours, axis=1) - floor, 0.0)
    return excess


@dataclass(frozen=True, eq=False)
class VideoFeatures:
    """A video as a sequence of clips of any lengths, each represented by one of its frames."""

    embeddings: Floats  # (clips, dim); L2-normalised if from an encoder
    times: Floats  # (clips,) when each encoded frame is shown
    edges: Floats  # (clips + 1,) increasing; clip i lasts from edges[i] to edges[i + 1]
    change: FrameChange = field(default_factory=FrameChange)  # empty for external features
    damage: str = ""  # what was wrong with the file, if not all of it could be decoded
    audio: Floats | None = None  # (clips, audio dim)
    regions: Regions = field(default_factory=Regions)

    @property
    def duration(self) -> float:
        return float(self.edges[-1])

    def clips_during(self, span: Floats) -> slice:
        """The clips that overlap a span, of which there is at least one."""
        first, last = np.searchsorted(self.edges[1:-1], span + np.array([1e-3, -1e-3]))
        return slice(first, max(last, first) + 1)

    def during(self, span: Floats) -> "VideoFeatures":
        clips = self.clips_during(span)
        return self.part(clips.start, clips.stop)

    def part(self, first: int, stop: int) -> "VideoFeatures":
        """Clips `first` to `stop` (exclusive) as a separate video that starts at 0."""
        clips, edges, change = slice(first, stop), self.edges[first : stop + 1], self.change
        start, after = edges[0], np.searchsorted(change.times, edges[0], side="right")
        steps = slice(after, np.searchsorted(change.times, edges[-1]))
        change = FrameChange(change.times[steps] - start, change.whole[steps], change.local[steps])
        times, audio = self.times[clips] - start, None if self.audio is None else self.audio[clips]
        embeddings, regions = self.embeddings[clips], self.regions.during(start, edges[-1])
        return VideoFeatures(embeddings, times, edges - start, change, "", audio, regions)


@dataclass(frozen=True, eq=False)
class Curve:
    """Per-clip saliency, scaled for display."""

    edges: Floats  # (clips + 1,)
    values: Floats  # (clips,) from 0, for the video's worst tenth, to 1 for its best

    @classmethod
    def of(cls, video: VideoFeatures, saliency: Floats) -> "Curve":
        high = saliency.max()
        low = min(np.quantile(saliency, 0.1, method="lower"), high - _MIN_SALIENCY_RANGE)
        scaled = (saliency - low) / (high - low)
        # Squared, as log-odds also differ much between clips that hardly match.
        return cls(video.edges, scaled.clip(0, 1) ** 2)


CurveOf = Callable[[Path], Curve | None]  # takes a video's path


@dataclass(frozen=True, eq=False)
class Tokens:
    words: tuple[str, ...] = ()  # empty if only the vectors are known
    vectors: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (tokens, dim)


@dataclass(frozen=True, eq=False)
class Picture:
    """One image to search with, or several examples of one thing."""

    embeddings: Floats  # (images, dim), L2-normalised
    scale: CosineScale  # of their similarity to frames

    def cosines(self, images: Floats) -> Floats:
        """Each image's similarity to the example that is most like it."""
        return np.asarray((images @ self.embeddings.T).max(axis=-1))


@dataclass(frozen=True, eq=False)
class QueryFeatures:
    """An encoded query. Encoders fill the first two fields, and benchmark features the third."""

    # (dim,), L2-normalised, in the same space as a video's embeddings
    embedding: Floats = field(default_factory=lambda: np.zeros(0))
    # (sentences, dim): embeddings of the reference sentences, a baseline for similarities
    references: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    tokens: Tokens = Tokens()
    text: str = ""  # the sentence, if an encoder was given one
    picture: Picture | None = None  # if there is no sentence, `embedding` is its mean
    is_about_tracks: bool = False  # whether only a thing's track will do, and no whole scene

    @classmethod
    def of_picture(cls, picture: Picture) -> "QueryFeatures":
        return cls(l2_normalise(picture.embeddings.mean(axis=0)), picture=picture)

    def cosines(self, images: Floats) -> Floats:
        if self.picture and not self.text:
            return self.picture.cosines(images)
        return images @ self.embedding

    def chance_cosine(self, frame: Floats) -> float:
        """A frame's mean cosine similarity to unrelated queries."""
        if self.picture and not self.text:
            return self.picture.scale.chance
        return float((self.references @ frame).mean())


class Line(NamedTuple):
    """A subtitle or a line of a transcript."""

    start: float
    end: float
    text: str


def l2_normalise(vectors: Floats) -> Floats:
    """Float32 vectors scaled to length 1 along the last axis. Zero vectors stay zero."""
    vectors = vectors.astype(np.float32)
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
