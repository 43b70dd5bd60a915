"""A recipe's data: checked, and then served as batches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidspan.core.errors import VidspanError, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.machine import usable_memory
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets.arrays import align_rows
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.stored import StoredFeatures, describe_faults
from vidspan.models.batches import as_inputs, as_targets, padded
from vidspan.models.checkpoint import widths_of
from vidspan.models.network import Inputs, Targets
from vidspan.training.absence import with_absent
from vidspan.training.background import background_for
from vidspan.training.cue_batches import CueBatcher
from vidspan.training.footage import Footage, is_present, load_footage
from vidspan.training.recipe import Recipe
from vidspan.training.settings import DataSettings, FootageSettings
from vidspan.training.splits import Splits, only, read_splits

_Labels = tuple[Floats, Floats, NDArray[np.int64]]  # windows, saliency and words
_RATING_SCALES = {Protocol.QVHIGHLIGHTS: (0, 4), Protocol.TVSUM: (1, 5), Protocol.YOUTUBE: (0, 1)}
_SHARE_OF_MEMORY = 1 / 3  # that features may take
_MOST_WORDS = 2000  # that the masked-word head tells apart; the others share class 0


@dataclass(frozen=True)
class Data:
    settings: DataSettings | FootageSettings
    splits: Splits
    features: StoredFeatures | Footage
    absent: list[Example] = field(default_factory=list)  # held out, with no answer to score

    @property
    def is_per_category(self) -> bool:
        return isinstance(self.settings, DataSettings) and self.settings.per_category


def load_data(settings: DataSettings | FootageSettings, progress: Progress, processes: int) -> Data:
    """`processes` is the number on this machine that each load a copy."""
    if isinstance(settings, FootageSettings):
        return _of_footage(settings, progress)
    root = Path(settings.root)
    if not root.is_dir():
        raise VidspanError(f"data.root: there is no folder {root}. Check the path.")
    splits = read_splits(settings)
    examples = [example for split in splits.values() for example in split]
    room = _SHARE_OF_MEMORY * usable_memory() / processes
    features = StoredFeatures(settings.features(), root, examples, progress, room)
    if faults := features.faults(examples):
        if not settings.skip_faulty:
            remedy = "Mend them, or leave those videos out with data.skip_faulty=true."
            raise VidspanError(f"{describe_faults(faults)} {remedy}")
        faulty = {video for video, _ in faults}
        warn(f"{describe_faults(faults)} Those videos are left out.")
        splits = only(splits, lambda example: example.video not in faulty)
    return Data(settings, splits, features)


def _of_footage(settings: FootageSettings, progress: Progress) -> Data:
    footage, given = load_footage(settings, progress)
    splits = {"train": with_absent(given["train"], given["train"], footage, settings.absent)}
    held = with_absent(given.get("validation", []), footage.examples, footage, settings.absent)
    if held:
        splits["validation"] = list(filter(is_present, held))
    return Data(settings, splits, footage, [e for e in held if not is_present(e)])


def make_batcher(recipe: Recipe, data: Data) -> "Batcher":
    if isinstance(data.features, StoredFeatures):
        return LayoutBatcher(data.features, data.splits["train"])
    assert recipe.cues
    assert isinstance(data.settings, FootageSettings)
    footage, examples, settings = data.features, data.splits["train"], recipe.train
    background = background_for(settings.start_from, footage, examples)
    return CueBatcher(
        footage, examples, recipe.cues, background, data.settings.remix, settings.seed
    )


class LayoutBatcher:
    """Turns training examples into a network's inputs and targets."""

    def __init__(self, features: StoredFeatures, examples: Sequence[Example]) -> None:
        self._features = features
        self._known: dict[Example, _Labels] = {}
        first = features.query(examples[0])
        queries = map(features.query, examples) if first.tokens.words else ()
        counts = Counter(word for query in queries for word in query.tokens.words)
        self._classes = {word: n for n, (word, _) in enumerate(counts.most_common(_MOST_WORDS), 1)}
        vocabulary = len(self._classes) + 1 if counts else 0
        self.widths = widths_of(features.video(examples[0]), first, vocabulary)

    def __call__(
        self, examples: Sequence[Example], *, pinned: bool = False
    ) -> tuple[Inputs, Targets]:
        videos = [self._features.video(example) for example in examples]
        queries = [self._features.query(example) for example in examples]
        fractions, saliency, words = zip(*map(self._labels, examples, videos, queries), strict=True)
        inputs = as_inputs(videos, queries, pinned=pinned)
        if self._classes:
            inputs = inputs._replace(words=padded(words)[0])
        return inputs, as_targets(fractions, saliency)

    def _labels(self, example: Example, video: VideoFeatures, query: QueryFeatures) -> _Labels:
        if example not in self._known:
            self._known[example] = (
                (true_windows(example) / video.duration).astype(np.float32),
                true_saliency(example, video).astype(np.float32),
                np.array([self._classes.get(word, 0) for word in query.tokens.words], np.int64),
            )
        return self._known[example]


Batcher = LayoutBatcher | CueBatcher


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
