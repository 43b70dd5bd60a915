"""Turning a network's logits into probabilities, by a fit on held-out queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidspan.core.spans import Floats
from vidspan.models.grounder import log_odds, probability

_PULL = 0.5  # towards the earlier fit, which matters when there are few queries
_LEAST_SLOPE = 0.05  # so that the order of moments is kept, however poor the fit
_MIN_SCORES = (0.02, 0.5)


@dataclass(frozen=True)
class Calibration:
    """The default leaves a network's own probabilities, and refuses nothing."""

    slope: float = 1.0
    shortfall: float = 0.0  # a further slope, for how far a moment lies behind the video's best
    offset: float = 0.0
    min_score: float = 0.0

    @property
    def weights(self) -> Floats:
        return np.array([self.slope, self.shortfall, self.offset])

    def scores(self, logits: Floats) -> Floats:
        return probability(_terms(logits) @ self.weights)

    def adjusted(self, own: Floats) -> Floats:
        """From a network's own probabilities."""
        return own if self == Calibration() else self.scores(log_odds(own))


def fit_calibration(
    scores: Sequence[Floats],
    hits: Sequence[Floats],
    is_present: Sequence[bool],
    answered: float,
    earlier: Calibration,
) -> Calibration:
    """Takes each query's best few moments. `answered` of the present queries pass `min_score`."""
    logits = list(map(log_odds, scores))
    terms = np.concatenate(list(map(_terms, logits)))
    weights = logistic_regression(terms, np.concatenate(hits), earlier.weights, _PULL)
    fitted = max(float(weights[0]), _LEAST_SLOPE), max(float(weights[1]), 0.0), float(weights[2])
    best = [Calibration(*fitted).scores(own)[0] for own in logits]
    lowest = np.quantile(np.compress(is_present, best), 1 - answered) if any(is_present) else 0
    return Calibration(*fitted, round(float(np.clip(lowest, *_MIN_SCORES)), 2))


def logistic_regression(terms: Floats, hits: Floats, prior: Floats, pull: float) -> Floats:
    """With a Gaussian prior. Each step uses a bound on the curvature, so it cannot overshoot."""
    weights = prior.copy()
    inverse = np.linalg.inv(terms.T @ terms / 4 + pull * np.eye(len(prior)))
    for _ in range(2000):
        errors = hits - probability(terms @ weights)
        weights += inverse @ (terms.T @ errors + pull * (prior - weights))
    return weights


def _terms(logits: Floats) -> Floats:
    return np.column_stack([logits, logits - logits.max(), np.ones(len(logits))])
