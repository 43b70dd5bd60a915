"""Arithmetic on scores, which are probabilities."""

import math

import numpy as np

from vidspan.core.spans import Floats

SIZE_WEIGHT = 1.2  # log-odds; from `benchmarks/library_scores.py`
_USUAL_SECONDS = 160.0  # the length of the videos on which scores are calibrated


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


def adjust_for_size(score: float, other_seconds: float) -> float:
    """Lowers a score for the library's size: more footage has better chance matches."""
    divisor = math.exp(SIZE_WEIGHT * size_term(other_seconds))
    return score / (score + (1 - score) * divisor)


def size_term(other_seconds: float) -> float:
    """The size penalty: 0 for one video, and growing like the best of n draws, as sqrt(log n)."""
    return math.sqrt(1 + math.log1p(other_seconds / _USUAL_SECONDS)) - 1
