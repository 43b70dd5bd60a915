"""The interface of training data, whether a benchmark's features or raw video."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import torch

from vidspan.core.features import VideoFeatures
from vidspan.core.settings import Settings
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.datasets.features.arrays import align_rows
from vidspan.encoders.model_ref import Encoders
from vidspan.models.checkpoints.checkpoint import Checkpoint, make_network
from vidspan.models.checkpoints.config import shipped_encoder
from vidspan.models.network import Inputs, Network, Targets, Widths
from vidspan.training.data.splits import Splits
from vidspan.training.recipe import Recipe
from vidspan.training.settings import TrainSettings

_RATING_SCALES = {"qvhighlights": (0, 4), "tvsum": (1, 5), "youtube": (0, 1)}  # by protocol
ExtraLosses = dict[str, Callable[[Network], torch.Tensor]]


class Batcher(Protocol):
    def __call__(
        self, examples: Sequence[Example], *, pinned: bool = False
    ) -> tuple[Inputs, Targets]: ...


@dataclass(frozen=True, kw_only=True)
class TrainingData(ABC):
    splits: Splits
    features: ExampleFeatures
    is_per_category: bool = False
    encoders: Encoders | None = None  # if there are any, the default model can be scored too
    absent: list[Example] = field(default_factory=list)  # held out, with no answer to score
    answered: float = 1.0  # the share of held-out queries that should pass the default min-score

    @abstractmethod
    def prepare(self, recipe: Recipe) -> tuple[Batcher, Checkpoint]:
        """Returns the training split's batcher, and an untrained model for its batches."""

    def extra_losses(self, recipe: Recipe, model: Checkpoint) -> ExtraLosses:
        """Terms, by name, that have data of their own."""
        return {}


def untrained(recipe: Recipe, widths: Widths) -> tuple[str, Settings, Widths, Network]:
    """The fields that every checkpoint has, with weights drawn from the recipe's seed."""
    torch.manual_seed(recipe.train.seed)
    name, settings = recipe.architecture, recipe.model
    return name, settings, widths, make_network(name, settings, widths, recipe.cues)


def keeps_default(settings: TrainSettings, data: TrainingData) -> bool:
    """The default's scorer reads only its own encoder's features."""
    return settings.keep_default and bool(
        data.encoders and data.encoders.image == shipped_encoder()
    )


def scene_of(example: Example) -> str:
    return example.scene or example.video


def is_present(example: Example) -> bool:
    return example.windows is not None and len(example.windows) > 0


def true_windows(example: Example) -> Floats:
    return as_spans([] if example.windows is None else example.windows)


def true_saliency(example: Example, video: VideoFeatures) -> Floats:
    """(clips,) from 0 to 1: the mean rating, or else whether the clip lies in a true window."""
    if example.ratings:
        lowest, highest = _RATING_SCALES[example.ratings.protocol]
        scaled = (example.ratings.values.mean(axis=1) - lowest) / (highest - lowest)
        return align_rows(scaled.clip(0, 1), len(video.times))
    starts, ends = true_windows(example).T[..., None]
    is_inside = ((starts <= video.times) & (video.times <= ends)).any(axis=0)
    is_inside[np.abs(video.times - (starts + ends) / 2).argmin(axis=1)] = True  # for short windows
    inside: Floats = is_inside.astype(np.float64)
    return inside
