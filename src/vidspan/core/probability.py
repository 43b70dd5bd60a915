"""Arithmetic on scores, which are probabilities."""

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
