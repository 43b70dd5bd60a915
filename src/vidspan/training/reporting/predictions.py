"""A network's predictions for a split, and the metrics by which they are compared."""

from collections.abc import Iterator

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import Prediction
from vidspan.metrics import blind
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.metrics.scoring import Scores
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.predictions import as_prediction
from vidspan.training.data.base import TrainingData

# The metrics that tables show. Epochs are chosen by the first.
HEADLINES = {
    Protocol.QVHIGHLIGHTS: (
        "MR-full-mAP",
        "MR-full-R1@0.5",
        "MR-full-R1@0.7",
        "HL-min-VeryGood-Hit1",
    ),
    Protocol.RECALL: ("R1@0.7", "R1@0.5", "mIoU"),
    Protocol.TVSUM: ("top5-mAP",),
    Protocol.YOUTUBE: ("mAP",),
}
_BATCH = 32


def groundings(
    grounder: Grounder, data: TrainingData, examples: list[Example]
) -> Iterator[tuple[Example, VideoFeatures, Grounding]]:
    for first in range(0, len(examples), _BATCH):
        batch = examples[first : first + _BATCH]
        videos = list(map(data.features.video, batch))
        found = grounder.ground_each(videos, list(map(data.features.query, batch)), WINDOWS_SCORED)
        yield from zip(batch, videos, found, strict=True)


def predict(grounder: Grounder, data: TrainingData, examples: list[Example]) -> list[Prediction]:
    return [as_prediction(*answer) for answer in groundings(grounder, data, examples)]


def headlines(scores: Scores) -> dict[str, float]:
    return {name: 100 * (scores.mean(name) or 0.0) for name in HEADLINES[scores.protocol]}


def best_of_blind_guesses(like: Scores, tries: int) -> float:
    """The expected first headline metric of the best of `tries` blind guesses."""
    is_random = like.protocol in (Protocol.TVSUM, Protocol.YOUTUBE)
    guesses = blind.scores(like, max(10 * tries, 200) if is_random else 1)
    values = np.sort([next(iter(headlines(guess).values())) for guess in guesses])
    chance_of_being_best = np.diff(np.linspace(0, 1, len(values) + 1) ** tries)
    return float(values @ chance_of_being_best)
