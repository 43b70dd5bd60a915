"""Maps a network's logits to probabilities, with weights fitted on held-out queries."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.probability import logit, sigmoid
from vidspan.core.spans import Floats


@dataclass(frozen=True)
class Calibration:
    """Logistic weights and a threshold. The default changes no score and rejects nothing."""

    slope: float = 1.0
    shortfall: float = 0.0  # the weight of a logit minus the video's best logit
    offset: float = 0.0
    min_score: float = 0.0
    per_peak: float = 0.0  # a network underuses the peak as a sign that a match exists

    @property
    def weights(self) -> Floats:
        return np.array([self.slope, self.shortfall, self.offset, self.per_peak])

    def scores(self, logits: Floats, peak: float = 0.0) -> Floats:
        """Returns probabilities. `peak` is the video's highest relevance (temporal head only)."""
        return sigmoid(calibration_terms(logits, peak) @ self.weights)

    def recalibrate(self, scores: Floats) -> Floats:
        return scores if self == Calibration() else self.scores(logit(scores))


def calibration_terms(logits: Floats, peak: float) -> Floats:
    return np.column_stack(np.broadcast_arrays(logits, logits - logits.max(), 1.0, peak))
