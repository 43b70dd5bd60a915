"""A network's predictions for a split, and the figures by which they are compared."""

from dataclasses import replace

import numpy as np

from vidspan.core.spans import pairwise_iou
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import Prediction
from vidspan.metrics import blind
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.metrics.scoring import Scores
from vidspan.models.calibration import Calibration, fit_calibration
from vidspan.models.checkpoint import Checkpoint
from vidspan.models.cues.grounder import Readings
from vidspan.models.cues.reading import PEAK
from vidspan.models.predictions import as_prediction
from vidspan.training.data import Data, true_windows
from vidspan.training.footage import is_present
from vidspan.training.settings import FootageSettings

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
_MOMENTS_CALIBRATED = 3  # for each query


def predict(checkpoint: Checkpoint, data: Data, examples: list[Example]) -> list[Prediction]:
    predictions: list[Prediction] = []
    for first in range(0, len(examples), _BATCH):
        batch = examples[first : first + _BATCH]
        videos = list(map(data.features.video, batch))
        queries = list(map(data.features.query, batch))
        found = checkpoint.ground_each(videos, queries, WINDOWS_SCORED)
        predictions += map(as_prediction, batch, videos, found)
    return predictions


def calibrated(checkpoint: Checkpoint, data: Data) -> Checkpoint:
    """Fitted on the validation split. Without true moments there, it stays as it is."""
    examples = [e for e in data.splits.get("validation", []) if e.windows is not None] + data.absent
    if not any(map(is_present, examples)):
        return checkpoint
    predictions = predict(replace(checkpoint, calibration=Calibration()), data, examples)
    scores, hits = [], []
    for example, prediction in zip(examples, predictions, strict=True):
        assert prediction.windows is not None
        best = prediction.windows[:_MOMENTS_CALIBRATED]
        scores.append(best[:, 2])
        overlaps = pairwise_iou(best[:, :2], true_windows(example)).max(axis=1, initial=0)
        hits.append(1.0 * (overlaps >= 0.5))
    answered = data.settings.answered if isinstance(data.settings, FootageSettings) else 1.0
    present = list(map(is_present, examples))
    peaks = _peaks(checkpoint, data, examples)
    fitted = fit_calibration(scores, peaks, hits, present, answered, checkpoint.calibration)
    return replace(checkpoint, calibration=fitted)


def _peaks(checkpoint: Checkpoint, data: Data, examples: list[Example]) -> list[float]:
    if not checkpoint.background:
        return [0.0] * len(examples)
    readings, features = Readings(checkpoint.background), data.features
    return [readings.of(features.video(e)).of_query(features.query(e))[0, PEAK] for e in examples]


def headlines(scores: Scores) -> dict[str, float]:
    return {name: 100 * (scores.mean(name) or 0.0) for name in HEADLINES[scores.protocol]}


def best_of_blind_guesses(like: Scores, tries: int) -> float:
    """The first headline that choosing the best of so many guesses would give, on average."""
    is_random = like.protocol in (Protocol.TVSUM, Protocol.YOUTUBE)
    guesses = blind.scores(like, max(10 * tries, 200) if is_random else 1)
    figures = np.sort([next(iter(headlines(guess).values())) for guess in guesses])
    chance_of_being_best = np.diff(np.linspace(0, 1, len(figures) + 1) ** tries)
    return float(figures @ chance_of_being_best)
