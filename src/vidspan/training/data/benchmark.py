"""Training data from a benchmark's feature files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vidspan.core.errors import VidspanError, warn
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.machine import usable_memory
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.datasets.features.benchmark import BenchmarkFeatures, describe_faults
from vidspan.datasets.features.layouts import OWN_LAYOUTS, Layout
from vidspan.encoders.model_ref import Encoders
from vidspan.models.checkpoints.batches import as_inputs, as_targets, pad_and_stack
from vidspan.models.checkpoints.checkpoint import BenchmarkCheckpoint, Checkpoint, widths_of
from vidspan.models.network import Inputs, Targets
from vidspan.training.data.base import TrainingData, true_saliency, true_windows, untrained
from vidspan.training.data.extracted import ExtractedFeatures
from vidspan.training.data.missing_files import check_present
from vidspan.training.data.splits import filter_splits, read_splits
from vidspan.training.recipe import Recipe
from vidspan.training.settings import DataSettings

_Labels = tuple[Floats, Floats, NDArray[np.int64]]  # windows, saliency and words
_SHARE_OF_MEMORY = 1 / 3  # that features may take
_MAX_WORDS = 2000  # that the masked-word head tells apart; the others share class 0


@dataclass(frozen=True, kw_only=True)
class BenchmarkData(TrainingData):
    layout: Layout
    extracted_with: Encoders | None = None  # if the features are vidspan's own

    def prepare(self, recipe: Recipe) -> tuple["LayoutBatcher", Checkpoint]:
        batcher = LayoutBatcher(self.features, self.splits["train"])
        examples = [example for split in self.splits.values() for example in split]
        # With vidspan's own features, the annotations need give no durations.
        lengths = [
            (self.features.video(e) if self.extracted_with else e).duration for e in examples
        ]
        longest, model = max(filter(None, lengths), default=None), untrained(recipe, batcher.widths)
        return batcher, BenchmarkCheckpoint(*model, self.layout, longest, self.extracted_with)


def load_benchmark(settings: DataSettings, progress: Progress, processes: int) -> BenchmarkData:
    """Loads splits and features. `processes` on this machine each load a copy."""
    check_present(settings)
    root, splits = Path(settings.root), read_splits(settings)
    examples = [example for split in splits.values() for example in split]
    data = partial(BenchmarkData, is_per_category=settings.per_category)
    if settings.layout in OWN_LAYOUTS:
        own = ExtractedFeatures(settings, examples, progress)
        return data(splits=splits, features=own, layout=own.layout, extracted_with=own.encoders)
    budget = _SHARE_OF_MEMORY * usable_memory() / processes
    features = BenchmarkFeatures(layout := settings.features(), root, examples, progress, budget)
    if faults := features.faults(examples):
        if not settings.skip_faulty:
            remedy = "Fix them, or leave those videos out with data.skip_faulty=true."
            raise VidspanError(f"{describe_faults(faults)} {remedy}")
        faulty = {video for video, _ in faults}
        warn(f"{describe_faults(faults)} Those videos are left out.")
        splits = filter_splits(splits, lambda example: example.video not in faulty)
    layout = layout.model_copy(update={"text": features.text_source})
    return data(splits=splits, features=features, layout=layout)


class LayoutBatcher:
    """Turns training examples into a network's inputs and targets."""

    def __init__(self, features: ExampleFeatures, examples: Sequence[Example]) -> None:
        self._features = features
        self._cache: dict[Example, _Labels] = {}
        first = features.query(examples[0])
        queries = map(features.query, examples) if first.tokens.words else ()
        counts = Counter(word for query in queries for word in query.tokens.words)
        self._classes = {word: n for n, (word, _) in enumerate(counts.most_common(_MAX_WORDS), 1)}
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
            inputs = inputs._replace(words=pad_and_stack(words)[0])
        return inputs, as_targets(fractions, saliency)

    def _labels(self, example: Example, video: VideoFeatures, query: QueryFeatures) -> _Labels:
        if example not in self._cache:
            self._cache[example] = (
                (true_windows(example) / video.duration).astype(np.float32),
                true_saliency(example, video).astype(np.float32),
                np.array([self._classes.get(word, 0) for word in query.tokens.words], np.int64),
            )
        return self._cache[example]
