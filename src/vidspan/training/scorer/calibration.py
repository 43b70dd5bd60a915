"""Fits a scorer's probabilities and its threshold, on logits that were given out of fold."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, nms
from vidspan.datasets.predictions import MATCHES_LISTED, Prediction
from vidspan.metrics.search_metrics import RIGHT_IOU
from vidspan.models.auto.scorer import calibration_terms
from vidspan.training.data.base import is_present
from vidspan.training.scorer.trials import Trial

_MOMENTS_CALIBRATED = 5  # for each query: a page
_MAX_THRESHOLD = 0.5  # however easy the labels, what is likelier right than wrong is listed
_MIN_WEIGHTS = (0.05, 0.0, -np.inf)  # however poor the fit, moments keep their order


def fit_calibration(trials: Sequence[Trial], logits: Sequence[Floats]) -> Floats:
    terms, is_right = [], []
    for trial, own in zip(trials, logits, strict=True):
        listed = nms(trial.spans, own, max_iou=0.0, count=_MOMENTS_CALIBRATED)
        terms.append(calibration_terms(own)[listed])
        is_right.append(trial.ious[listed] >= RIGHT_IOU)
    fitted = LogisticRegression(fit_intercept=False).fit(np.vstack(terms), np.concatenate(is_right))
    weights: Floats = np.maximum(fitted.coef_[0], _MIN_WEIGHTS)
    return weights


def predictions_of(
    trials: Sequence[Trial], logits: Sequence[Floats], calibration: Floats
) -> list[Prediction]:
    predictions = []
    for trial, own in zip(trials, logits, strict=True):
        scores = sigmoid(calibration_terms(own) @ calibration)
        listed = nms(trial.spans, scores, max_iou=0.0, count=MATCHES_LISTED)
        windows = np.column_stack([trial.spans[listed], scores[listed]])
        predictions.append(Prediction(trial.example.qid, windows, saliency=None))
    return predictions


def fit_threshold(
    trials: Sequence[Trial], predictions: Sequence[Prediction], answered: float
) -> float:
    """The score at which this share of the queries that have an answer get a result."""
    pairs = zip(trials, predictions, strict=True)
    best = [p.windows[0, 2] for t, p in pairs if is_present(t.example) and p.windows is not None]
    return round(min(float(np.quantile(best, 1 - answered)), _MAX_THRESHOLD), 2)
