"""Fits a scorer's probabilities and its threshold, on scores that were given out of fold."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from vidspan.core.probability import logit
from vidspan.core.spans import Floats
from vidspan.datasets.predictions import MATCHES_LISTED, Prediction
from vidspan.models.auto.scorer import Scorer
from vidspan.training.data.base import is_present
from vidspan.training.scorer.trials import Trial

_MOMENTS_CALIBRATED = 5  # for each query: a page
_MAX_THRESHOLD = 0.5  # however easy the labels, what is likelier right than wrong is listed
_MIN_SLOPE = 0.05  # however poor the fit, moments keep their order


def fit_calibration(trials: Sequence[Trial], scorers: Sequence[Scorer]) -> Floats:
    """Each trial has a scorer without a calibration, which was not fitted on its scene."""
    logits, is_right = list[float](), list[bool]()
    for trial, scorer in zip(trials, scorers, strict=True):
        numbers, scores = scorer.moments(trial.spans, trial.evidence)
        logits.extend(logit(scores[:_MOMENTS_CALIBRATED]))
        is_right.extend(trial.are_right(numbers[:_MOMENTS_CALIBRATED]))
    fitted = LogisticRegression().fit(np.array(logits)[:, None], is_right)
    return np.array([max(fitted.coef_.item(), _MIN_SLOPE), fitted.intercept_.item()])


def prediction_of(trial: Trial, scorer: Scorer) -> Prediction:
    numbers, scores = scorer.moments(trial.spans, trial.evidence)
    windows = np.column_stack([trial.spans[numbers], scores])[:MATCHES_LISTED]
    return Prediction(trial.example.qid, windows, saliency=None)


def fit_threshold(
    trials: Sequence[Trial], predictions: Sequence[Prediction], answered: float
) -> float:
    """The score at which this share of the queries that have an answer get a result."""
    pairs = zip(trials, predictions, strict=True)
    best = [p.windows[0, 2] for t, p in pairs if is_present(t.example) and p.windows is not None]
    return round(min(float(np.quantile(best, 1 - answered)), _MAX_THRESHOLD), 2)
