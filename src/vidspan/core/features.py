"""What encoders make and grounders read. Times are seconds as a player shows them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vidspan.core.spans import Floats

_LEAST_SALIENCY_RANGE = 2.0  # or a video that matches throughout would show its noise


@dataclass(frozen=True)
class FeatureSpec:
    """Everything that decides a video's features. Features are reused only under an equal spec."""

    encoder: str  # a model's name on the hub, or "folder"
    revision: str  # the hub's commit, or a digest of the folder's files
    sampling: str  # names the rule that chose the frames
    normalisation: str = "l2"


@dataclass(frozen=True, eq=False)
class PictureChange:
    """How much the picture differs from the frame before, from 0 to 1.

    Each quarter of a second is represented by its frame of greatest change, with its exact time.
    """

    times: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,)
    whole: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,) over the whole picture
    local: Floats = field(default_factory=lambda: np.zeros(0))  # (steps,) where it changed most

    @cached_property
    def cut_strength(self) -> Floats:
        """(steps,): how far each step stands out from the motion around it; 0 for most."""
        if not len(self.times):
            return np.zeros(0)
        # A cut changes everything. Something that appears in a still picture changes one part.
        return np.maximum(_excess(self.whole, 1.5, 0.03), _excess(self.local, 3.0, 0.1) / 10)


def _excess(signal: Floats, factor: float, floor: float) -> Floats:
    """How far a signal rises above a floor plus a multiple of its running median."""
    neighbours = np.lib.stride_tricks.sliding_window_view(np.pad(signal, 4, mode="reflect"), 9)
    excess: Floats = np.maximum(signal - factor * np.median(neighbours, axis=1) - floor, 0.0)
    return excess


@dataclass(frozen=True, eq=False)
class VideoFeatures:
    """A video as a row of clips of any lengths, each represented by one of its frames."""

    embeddings: Floats  # (clips, width); an encoder's are of unit length
    times: Floats  # (clips,) when each encoded frame is shown
    edges: Floats  # (clips + 1,) rising; clip i lasts from edges[i] to edges[i + 1]
    change: PictureChange = field(default_factory=PictureChange)  # empty for others' features
    damage: str = ""  # what was wrong with the file, if not all of it could be decoded
    audio: Floats | None = None  # (clips, width of sound)

    @property
    def duration(self) -> float:
        return float(self.edges[-1])

    def during(self, span: Floats) -> "VideoFeatures":
        """The clips that a span touches."""
        first, last = np.searchsorted(self.edges[1:-1], span + np.array([1e-3, -1e-3]))
        return self.part(first, max(last, first) + 1)

    def part(self, first: int, stop: int) -> "VideoFeatures":
        """These clips as a video of their own, which starts at 0."""
        clips, edges, change = slice(first, stop), self.edges[first : stop + 1], self.change
        start, after = edges[0], np.searchsorted(change.times, edges[0], side="right")
        steps = slice(after, np.searchsorted(change.times, edges[-1]))
        change = PictureChange(
            change.times[steps] - start, change.whole[steps], change.local[steps]
        )
        audio = None if self.audio is None else self.audio[clips]
        embeddings = self.embeddings[clips]
        return VideoFeatures(
            embeddings, self.times[clips] - start, edges - start, change, audio=audio
        )


@dataclass(frozen=True, eq=False)
class Curve:
    """How well each clip matches a query, for showing."""

    edges: Floats  # (clips + 1,)
    values: Floats  # (clips,) from 0, for the video's worst tenth, to 1 for its best

    @classmethod
    def of(cls, video: VideoFeatures, saliency: Floats) -> "Curve":
        high = saliency.max()
        low = min(np.quantile(saliency, 0.1, method="lower"), high - _LEAST_SALIENCY_RANGE)
        scaled = (saliency - low) / (high - low)
        # Squared, as log-odds also differ much between clips that hardly match.
        return cls(video.edges, scaled.clip(0, 1) ** 2)


@dataclass(frozen=True, eq=False)
class Tokens:
    words: tuple[str, ...] = ()  # empty if only the vectors are known
    vectors: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (tokens, width)


@dataclass(frozen=True, eq=False)
class QueryFeatures:
    """A sentence. An encoder gives the first two fields, and a data set's features the third."""

    # (width,), of unit length, in the same space as a video's embeddings
    embedding: Floats = field(default_factory=lambda: np.zeros(0))
    # (sentences, width): everyday sentences, to judge similarities against
    references: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    tokens: Tokens = Tokens()


def unit_length(vectors: Floats) -> Floats:
    """Float32 vectors scaled to length 1 along the last axis. Zero vectors stay zero."""
    vectors = vectors.astype(np.float32)
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled
