"""Turning a network's logits into probabilities, by a fit on held-out queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidspan.core.spans import Floats
from vidspan.models.grounder import log_odds, probability

_PULL = 0.5  # towards the earlier fit, which matters when there are few queries
# However poor the fit, moments keep their order, and a better match scores no less.
_LEAST_WEIGHTS = (0.05, 0.0, -np.inf, 0.0)
_MIN_SCORES = (0.02, 0.5)


@dataclass(frozen=True)
class Calibration:
    """The default leaves a network's own probabilities, and refuses nothing."""

    slope: float = 1.0
    shortfall: float = 0.0  # a further slope, for how far a moment lies behind the video's best
    offset: float = 0.0
    min_score: float = 0.0
    per_peak: float = 0.0  # a network learns too little of how the best match tells presence

    @property
    def weights(self) -> Floats:
        return np.array([self.slope, self.shortfall, self.offset, self.per_peak])

    def scores(self, logits: Floats, peak: float = 0.0) -> Floats:
        """`peak` is the video's best match, for a model that reads cues."""
        return probability(_terms(logits, peak) @ self.weights)

    def adjusted(self, own: Floats) -> Floats:
        """From a network's own probabilities."""
        return own if self == Calibration() else self.scores(log_odds(own))


def fit_calibration(
    scores: Sequence[Floats],
    peaks: Sequence[float],
    hits: Sequence[Floats],
    is_present: Sequence[bool],
    answered: float,
    earlier: Calibration,
) -> Calibration:
    """Takes each query's best few moments. `answered` of the present queries pass `min_score`."""
    logits = list(map(log_odds, scores))
    terms = np.concatenate(list(map(_terms, logits, peaks)))
    weights = logistic_regression(terms, np.concatenate(hits), earlier.weights, _PULL)
    slope, shortfall, offset, per_peak = np.maximum(weights, _LEAST_WEIGHTS).tolist()
    fitted = Calibration(slope, shortfall, offset, per_peak=per_peak)
    best = [own[0] for own in map(fitted.scores, logits, peaks)]
    lowest = np.quantile(np.compress(is_present, best), 1 - answered) if any(is_present) else 0
    return replace(fitted, min_score=round(float(np.clip(lowest, *_MIN_SCORES)), 2))


def logistic_regression(terms: Floats, hits: Floats, prior: Floats, pull: float) -> Floats:
    """With a Gaussian prior. Each step uses a bound on the curvature, so it cannot overshoot."""
    weights = prior.copy()
    inverse = np.linalg.inv(terms.T @ terms / 4 + pull * np.eye(len(prior)))
    for _ in range(2000):
        errors = hits - probability(terms @ weights)
        weights += inverse @ (terms.T @ errors + pull * (prior - weights))
    return weights


def _terms(logits: Floats, peak: float) -> Floats:
    return np.column_stack(np.broadcast_arrays(logits, logits - logits.max(), 1.0, peak))
