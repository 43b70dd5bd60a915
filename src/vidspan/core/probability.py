"""Arithmetic on scores, which are probabilities."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.spans import Floats


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = (1 + np.tanh(logits / 2)) / 2  # unlike exp, tanh cannot overflow
    return probabilities


def logit(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(1e-7, 1 - 1e-7)
    logits: Floats = np.log(bounded / (1 - bounded))
    return logits


def noisy_or(one: float, other: float) -> float:
    """The probability that at least one of two independent events happens."""
    return 1 - (1 - one) * (1 - other)


@dataclass(frozen=True)
class CosineScale:
    """What one encoder's cosine similarities mean."""

    offset: float
    slope: float
    chance: float = 0.0  # the mean between unrelated inputs
    deviation: float = 1.0  # and their standard deviation

    def probability(self, cosines: Floats | float) -> Floats:
        """That the two inputs match."""
        return sigmoid(self.offset + self.slope * np.asarray(cosines, np.float64))

    def z_score(self, cosines: Floats) -> Floats:
        return (cosines - self.chance) / self.deviation
