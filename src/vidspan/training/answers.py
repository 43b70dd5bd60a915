"""A network's predictions for a split, and the figures by which they are compared."""

import numpy as np

from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import Prediction
from vidspan.datasets.stored import StoredFeatures
from vidspan.metrics import blind
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.metrics.scoring import Scores
from vidspan.models.batches import ground_batch
from vidspan.models.network import Network
from vidspan.models.predictions import as_prediction

# The figures that tables show. Epochs are chosen by the first.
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


def predict(
    network: Network, features: StoredFeatures, examples: list[Example]
) -> list[Prediction]:
    predictions: list[Prediction] = []
    for first in range(0, len(examples), _BATCH):
        batch = examples[first : first + _BATCH]
        videos, queries = list(map(features.video, batch)), list(map(features.query, batch))
        found = ground_batch(network, videos, queries, WINDOWS_SCORED)
        predictions += map(as_prediction, batch, videos, found)
    return predictions


def headlines(scores: Scores) -> dict[str, float]:
    return {name: 100 * (scores.mean(name) or 0.0) for name in HEADLINES[scores.protocol]}


def best_of_blind_guesses(like: Scores, tries: int) -> float:
    """The first headline that choosing the best of so many guesses would give, on average."""
    is_random = like.protocol in (Protocol.TVSUM, Protocol.YOUTUBE)
    guesses = blind.scores(like, max(10 * tries, 200) if is_random else 1)
    figures = np.sort([next(iter(headlines(guess).values())) for guess in guesses])
    chance_of_being_best = np.diff(np.linspace(0, 1, len(figures) + 1) ** tries)
    return float(figures @ chance_of_being_best)
