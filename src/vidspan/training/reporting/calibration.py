"""Fits a trained model's calibration on held-out queries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from vidspan.core.probability import logit
from vidspan.core.spans import Floats, pairwise_iou
from vidspan.models.calibration import Calibration, calibration_terms
from vidspan.models.checkpoints.checkpoint import Checkpoint
from vidspan.training.data.base import TrainingData, is_present, true_windows
from vidspan.training.reporting.predictions import groundings

_MOMENTS_CALIBRATED = 3  # for each query
_PRIOR_WEIGHT = 0.5  # of the earlier fit, which matters when there are few queries
# However poor the fit, moments keep their order, and a better match scores no less.
_MIN_WEIGHTS = (0.05, 0.0, -np.inf, 0.0)
_MIN_SCORES = (0.02, 0.5)


def calibrated(
    checkpoint: Checkpoint, held_out: Sequence[tuple[Checkpoint, TrainingData]]
) -> Checkpoint:
    """Fits on each network's validation split. Without true moments there, nothing changes."""
    scores, peaks, hits, present = [], [], [], []
    for network, data in held_out:
        examples = [e for e in data.splits.get("validation", []) if e.windows is not None]
        uncalibrated = replace(network, calibration=Calibration())
        for example, _, found in groundings(uncalibrated, data, examples + data.absent):
            overlaps = pairwise_iou(found.spans[:_MOMENTS_CALIBRATED], true_windows(example))
            hits.append(1.0 * (overlaps.max(axis=1, initial=0) >= 0.5))
            scores.append(found.scores[:_MOMENTS_CALIBRATED])
            peaks.append(found.peak)
            present.append(is_present(example))
    if not any(present):
        return checkpoint
    fitted = fit_calibration(scores, peaks, hits, present, data.answered, checkpoint.calibration)
    return replace(checkpoint, calibration=fitted)


def fit_calibration(
    scores: Sequence[Floats],
    peaks: Sequence[float],
    hits: Sequence[Floats],
    is_present: Sequence[bool],
    answered: float,
    earlier: Calibration,
) -> Calibration:
    """Fits on each query's top moments. `answered` of the present queries pass `min_score`."""
    logits = list(map(logit, scores))
    terms = np.concatenate(list(map(calibration_terms, logits, peaks)))
    weights = logistic_regression(terms, np.concatenate(hits), earlier.weights, _PRIOR_WEIGHT)
    slope, shortfall, offset, per_peak = np.maximum(weights, _MIN_WEIGHTS).tolist()
    fitted = Calibration(slope, shortfall, offset, per_peak=per_peak)
    best = [ranked[0] for ranked in map(fitted.scores, logits, peaks)]
    lowest = np.quantile(np.compress(is_present, best), 1 - answered) if any(is_present) else 0
    return replace(fitted, min_score=round(float(np.clip(lowest, *_MIN_SCORES)), 2))


def logistic_regression(terms: Floats, hits: Floats, prior: Floats, strength: float) -> Floats:
    """Logistic regression with an L2 penalty towards `prior`, which scikit-learn lacks."""

    def loss(weights: Floats) -> Floats:
        logits = terms @ weights
        penalty = strength / 2 * np.square(weights - prior).sum()
        return np.asarray(np.logaddexp(0, logits).sum() - hits @ logits + penalty)

    return np.asarray(minimize(loss, prior).x)
