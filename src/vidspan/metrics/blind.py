"""Answers given without looking at the video or the query. A model must beat them to mean much."""

from collections import defaultdict

import numpy as np

from vidspan.core.spans import Floats, nms
from vidspan.datasets.example import Example
from vidspan.metrics.answers import WINDOWS_SCORED, in_batches
from vidspan.metrics.recall import best_overlaps

_STEPS = 20  # fixed windows start and end at multiples of 5% of the video


def fixed_windows(examples: list[Example], truths: list[Floats]) -> list[Floats]:
    """The same fractions of every video: those that score best at R1@0.5 on these very labels."""
    last_end: dict[str, float] = defaultdict(float)  # stands in for a duration that is not given
    for example, truth in zip(examples, truths, strict=True):
        last_end[example.video] = max(last_end[example.video], truth[:, 1].max())
    durations = [example.duration or last_end[example.video] for example in examples]

    fractions = np.column_stack(np.triu_indices(_STEPS + 1, 1)) / _STEPS
    overlaps = in_batches(best_overlaps, [fractions * seconds for seconds in durations], truths)
    merit = (overlaps >= 0.5).sum(axis=0) + overlaps.mean(axis=0) / 2  # mIoU only breaks ties
    best = nms(fractions, merit, 0.5)[:WINDOWS_SCORED]
    scored = np.column_stack([fractions[best], merit[best]])
    return [scored * [seconds, seconds, 1] for seconds in durations]


def random_saliency(ratings: list[Floats], generator: np.random.Generator) -> list[Floats]:
    return [generator.random(len(clips)) for clips in ratings]
