"""The protocol of QVHighlights' official script, to the last digit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vidspan.core.spans import Floats, pairwise_iou
from vidspan.metrics.answers import WINDOWS_SCORED, Values, first_windows, fit_length, in_batches
from vidspan.metrics.recall import best_overlaps

_THRESHOLDS = np.arange(50, 100, 5) / 100
_LENGTHS = {"full": (0, np.inf), "long": (30, 150), "middle": (10, 30), "short": (0, 10)}
_LEVELS = {"Fair": 2, "Good": 3, "VeryGood": 4}

BRIEF = (
    *("MR-full-R1@0.5", "MR-full-R1@0.7", "MR-full-mAP", "MR-full-mAP@0.5", "MR-full-mAP@0.75"),
    *("MR-long-mAP", "MR-middle-mAP", "MR-short-mAP"),
    *(f"HL-min-{level}-{figure}" for level in _LEVELS for figure in ("mAP", "Hit1")),
)


def moment_values(windows: list[Floats], truths: list[Floats]) -> Values:
    listed = first_windows(windows, WINDOWS_SCORED)
    values = {}
    for name, (shortest, longest) in _LENGTHS.items():
        lengths = [truth[:, 1] - truth[:, 0] for truth in truths]
        kept = [t[(n > shortest) & (n <= longest)] for t, n in zip(truths, lengths, strict=True)]
        scores = in_batches(_score_moments, list(listed), kept)  # (queries, 2, thresholds)
        for index, threshold in enumerate(_THRESHOLDS):
            values[f"MR-{name}-R1@{threshold}"] = scores[:, 0, index]
            values[f"MR-{name}-mAP@{threshold}"] = scores[:, 1, index]
        values[f"MR-{name}-mAP"] = scores[:, 1].mean(axis=1)
    return values


def highlight_values(saliency: list[Floats], ratings: list[Floats]) -> Values:
    scores = in_batches(_score_highlights, saliency, ratings)  # (queries, 2, levels)
    return {
        f"HL-min-{level}-{figure}": scores[:, row, column]
        for column, level in enumerate(_LEVELS)
        for row, figure in enumerate(("mAP", "Hit1"))
    }


def official_layout(scores: Mapping[str, float | None]) -> dict[str, Any]:
    """The sections that the official script writes besides "brief"."""
    layout: dict[str, Any] = {}
    for level in (f"HL-min-{level}" for level in _LEVELS):
        if f"{level}-mAP" in scores:
            layout[level] = {f"HL-{name}": scores[f"{level}-{name}"] for name in ("mAP", "Hit1")}
    for length in _LENGTHS:
        if f"MR-{length}-mAP" in scores:
            layout[length] = {
                f"MR-{name}": {str(t): scores[f"MR-{length}-{name}@{t}"] for t in _THRESHOLDS}
                for name in ("mAP", "R1")
            }
            layout[length]["MR-mAP"]["average"] = scores[f"MR-{length}-mAP"]
    return layout


def _envelope(precision: Floats) -> Floats:
    """At each rank, the best precision of that rank or any later one."""
    return np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]


def _score_moments(listed: Floats, truths: Floats) -> Floats:
    """(queries, windows, 3) and (queries, true windows, 2) give R1 and AP at each threshold."""
    queries, true_count, _ = truths.shape
    if not true_count:
        return np.full((queries, 2, len(_THRESHOLDS)), np.nan)
    first_hits = best_overlaps(listed[:, :1], truths) >= _THRESHOLDS

    order = np.argsort(-listed[..., 2], axis=1, kind="stable")
    # Reversed, so that of two true windows that fit equally well the later is claimed.
    overlaps = pairwise_iou(np.take_along_axis(listed, order[..., None], 1), truths[:, ::-1])
    is_free = np.ones((queries, len(_THRESHOLDS), true_count), dtype=bool)
    hits = np.zeros((queries, len(_THRESHOLDS), WINDOWS_SCORED), dtype=bool)
    for rank in range(WINDOWS_SCORED):
        on_offer = np.where(is_free, overlaps[:, None, rank], -1.0)
        hits[..., rank] = on_offer.max(axis=-1) >= _THRESHOLDS
        is_free &= ~(
            hits[..., rank, None] & (on_offer.argmax(-1)[..., None] == np.arange(true_count))
        )
    precision = hits.cumsum(axis=-1) / np.arange(1, WINDOWS_SCORED + 1)
    return np.stack([first_hits, (hits * _envelope(precision)).sum(axis=-1) / true_count], axis=1)


def _score_highlights(saliency: Floats, ratings: Floats) -> Floats:
    """(queries, any length) and (queries, clips, raters) give AP and HIT@1 at each level."""
    queries, clips, _ = ratings.shape
    levels = np.array(list(_LEVELS.values()))[:, None, None]
    positive = ratings.transpose(0, 2, 1)[:, None] >= levels  # (queries, levels, raters, clips)

    # The top clip is chosen before the list is cut to length, and misses if it lies past the end.
    top = saliency.argmax(axis=1) if saliency.size else np.full(queries, clips)
    is_top = top[:, None] == np.arange(clips)
    top_hits = (positive & is_top[:, None, None]).any(axis=(2, 3))

    scores = np.array([fit_length(row, clips) for row in saliency])
    order = np.argsort(-scores, axis=1)
    found = np.take_along_axis(positive, order[:, None, None], -1).cumsum(axis=-1)
    # Tied scores form one threshold, which counts at the last of them.
    is_threshold = np.diff(np.take_along_axis(scores, order, 1), append=-np.inf)[:, None, None] < 0
    precision = _envelope(found * is_threshold / np.arange(1, clips + 1))
    rises = np.diff(np.maximum.accumulate(found * is_threshold, axis=-1), prepend=0) > 0
    average = (precision * rises).sum(axis=-1) / np.maximum(rises.sum(axis=-1), 1)
    return np.stack([average.mean(axis=-1), top_hits], axis=1)
