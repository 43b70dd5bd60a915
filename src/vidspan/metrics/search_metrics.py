"""The metrics of a search as its user meets it. `docs/guides/evaluation.md` defines them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from vidspan.core.errors import some_of
from vidspan.core.spans import RIGHT_IOU, Floats, Indices, pairwise_iou
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import MATCHES, WINDOWS, Prediction
from vidspan.metrics.answers import first_windows, greedy_hits, in_batches
from vidspan.metrics.scoring import TRUE_WINDOWS, PredictionsError, require
from vidspan.metrics.statistics import F1, Auroc, CalibrationError, Mask, Share, Statistic

CONFIDENT_SCORE = 0.8


@dataclass(frozen=True, eq=False)
class Outcomes:
    """How each query was answered. Every field has shape (queries,)."""

    true_count: Floats
    is_near_miss: Mask
    is_first_right: Mask
    first_score: Floats  # -inf where there is no window
    best_score: Floats  # likewise
    has_probability: Mask  # there is a first score, and all queries' lie from 0 to 1
    match_count: Floats  # of moments listed at the threshold. NaN where there is no threshold.
    right_match_count: Floats

    def subset(self, queries: Indices) -> Self:
        arrays = {field.name: getattr(self, field.name)[queries] for field in fields(self)}
        return type(self)(**arrays)


def judge(
    examples: list[Example], predictions: Sequence[Prediction], min_score: float | None
) -> Outcomes:
    """Holds each prediction against its example's true moments."""
    if not examples or len(predictions) != len(examples):
        raise PredictionsError(
            f"there are {len(predictions)} predictions for {len(examples)} queries. "
            "Give some queries, and one prediction for each"
        )
    truths = require([example.windows for example in examples], examples, TRUE_WINDOWS)
    windows = require([prediction.windows for prediction in predictions], examples, WINDOWS)
    first = first_windows(windows, 1)
    first_score = first[:, 0, 2]
    has_window = np.isfinite(first_score)
    are_probabilities = np.all((first_score[has_window] >= 0) & (first_score[has_window] <= 1))

    if min_score is None:
        matches = _stored_matches(examples, predictions)
    else:
        matches = [listed[listed[:, 2] >= min_score] for listed in windows]
    if matches is None:
        match_count = right_match_count = np.full(len(examples), np.nan)
    else:
        match_count = np.array([len(listed) for listed in matches], dtype=float)
        right_match_count = _count_right(matches, truths)

    return Outcomes(
        true_count=np.array([len(truth) for truth in truths], dtype=float),
        is_near_miss=np.array([example.near_miss for example in examples]),
        is_first_right=_count_right(list(first), truths) > 0,
        first_score=first_score,
        best_score=np.array([listed[:, 2].max(initial=-np.inf) for listed in windows]),
        has_probability=has_window & are_probabilities,
        match_count=match_count,
        right_match_count=right_match_count,
    )


def metrics_of(outcomes: Outcomes) -> dict[str, Statistic]:
    """Each metric by name. Those that need a threshold are left out if there is none."""
    is_present = outcomes.true_count > 0
    is_absent = ~is_present
    is_right = outcomes.is_first_right
    is_confident = outcomes.has_probability & (outcomes.first_score >= CONFIDENT_SCORE)

    metrics: dict[str, Statistic] = {"right_first": Share(is_right, counted=is_present)}
    if not np.isnan(outcomes.match_count).any():
        is_refused = outcomes.match_count == 0
        metrics |= {
            "event_f1": F1(
                right=outcomes.right_match_count,
                listed=outcomes.match_count,
                true=outcomes.true_count,
            ),
            "present_answered": Share(~is_refused, counted=is_present),
            "absent_refused": Share(is_refused, counted=is_absent),
            "near_misses_refused": Share(is_refused, counted=is_absent & outcomes.is_near_miss),
        }
    return metrics | {
        "auroc": Auroc(outcomes.best_score, is_positive=is_present),
        "calibration_error": CalibrationError(
            outcomes.first_score, is_right=is_right, counted=outcomes.has_probability
        ),
        "right_when_confident": Share(is_right, counted=is_confident),
    }


def _stored_matches(
    examples: list[Example], predictions: Sequence[Prediction]
) -> list[Floats] | None:
    matches = [prediction.matches for prediction in predictions if prediction.matches is not None]
    if not matches:
        return None
    if len(matches) < len(predictions):
        missing = [e.qid for e, p in zip(examples, predictions, strict=True) if p.matches is None]
        raise PredictionsError(
            f'other predictions have "{MATCHES}", but not those for qid {some_of(missing)}. '
            'Add it, as [] for "no match", or give --min-score'
        )
    return matches


def _count_right(windows: list[Floats], truths: list[Floats]) -> Floats:
    """How many of each query's windows are right, when a true moment can be taken only once."""

    def count(listed: Floats, true: Floats) -> Floats:
        hits = greedy_hits(pairwise_iou(listed, true), thresholds=np.array([RIGHT_IOU]))
        right: Floats = hits.sum(axis=(0, 2), dtype=float)
        return right

    return in_batches(count, windows, truths)
