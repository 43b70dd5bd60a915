"""The blind baseline, which ignores the video and the query. A useful model must beat it."""

from collections import defaultdict

import numpy as np

from vidspan.core.spans import Floats, nms
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import Prediction
from vidspan.metrics.answers import WINDOWS_SCORED, in_batches
from vidspan.metrics.recall import Convention, best_overlaps
from vidspan.metrics.scoring import Scores, score

_STEPS = 20  # fixed windows start and end at multiples of 5% of the video


def scores(like: Scores, draws: int, convention: Convention | None = None) -> list[Scores]:
    """Scores `draws` blind predictions: the same fixed windows, and random saliency."""
    examples, generator = like.examples, np.random.default_rng(0)
    windows: list[Floats] | list[None] = [None] * len(examples)
    if like.protocol in (Protocol.RECALL, Protocol.QVHIGHLIGHTS):
        windows = _fixed_windows(examples, [e.windows for e in examples if e.windows is not None])
    is_rated = all(example.ratings for example in examples)

    def guess(example: Example, listed: Floats | None) -> Prediction:
        ratings = example.ratings if is_rated else None
        saliency = generator.random(len(ratings.values)) if ratings else None
        return Prediction(example.qid, listed, saliency)

    return [
        score(list(map(guess, examples, windows)), examples, like.protocol, convention)
        for _ in range(draws)
    ]


def _fixed_windows(examples: list[Example], truths: list[Floats]) -> list[Floats]:
    """Picks the fractions of a video that score best at R1@0.5 on these same labels."""
    last_end: dict[str, float] = defaultdict(float)  # stands in for a duration that is not given
    for example, truth in zip(examples, truths, strict=True):
        last_end[example.video] = max(last_end[example.video], truth[:, 1].max())
    durations = [example.duration or last_end[example.video] for example in examples]

    fractions = np.column_stack(np.triu_indices(_STEPS + 1, 1)) / _STEPS
    overlaps = in_batches(best_overlaps, [fractions * seconds for seconds in durations], truths)
    merit = (overlaps >= 0.5).sum(axis=0) + overlaps.mean(axis=0) / 2  # mIoU only breaks ties
    best = nms(fractions, merit, 0.5, WINDOWS_SCORED)
    scored = np.column_stack([fractions[best], merit[best]])
    return [scored * [seconds, seconds, 1] for seconds in durations]
