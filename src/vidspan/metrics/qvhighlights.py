"""The protocol of QVHighlights' official script, to the last digit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats, Indices, pairwise_iou
from vidspan.metrics.answers import (
    WINDOWS_SCORED,
    Values,
    first_windows,
    fit_length,
    greedy_hits,
    in_batches,
)

_THRESHOLDS = np.arange(50, 100, 5) / 100
_LENGTHS = {"full": (0, np.inf), "long": (30, 150), "middle": (10, 30), "short": (0, 10)}
_LEVELS = {"Fair": 2, "Good": 3, "VeryGood": 4}

BRIEF = (
    *("MR-full-R1@0.5", "MR-full-R1@0.7", "MR-full-mAP", "MR-full-mAP@0.5", "MR-full-mAP@0.75"),
    *("MR-long-mAP", "MR-middle-mAP", "MR-short-mAP"),
    *(f"HL-min-{level}-{metric}" for level in _LEVELS for metric in ("mAP", "Hit1")),
)


def moment_values(windows: list[Floats], truths: list[Floats]) -> Values:
    # (queries, lengths, 2, thresholds)
    by_length = in_batches(_score_moments, list(first_windows(windows, WINDOWS_SCORED)), truths)
    values = {}
    for name, scores in zip(_LENGTHS, by_length.swapaxes(0, 1), strict=True):
        for index, threshold in enumerate(_THRESHOLDS):
            values[f"MR-{name}-R1@{threshold}"] = scores[:, 0, index]
            values[f"MR-{name}-mAP@{threshold}"] = scores[:, 1, index]
        values[f"MR-{name}-mAP"] = scores[:, 1].mean(axis=1)
    return values


def highlight_values(saliency: list[Floats], ratings: list[Floats]) -> Values:
    scores = in_batches(_score_highlights, saliency, ratings)  # (queries, 2, levels)
    return {
        f"HL-min-{level}-{metric}": scores[:, row, column]
        for column, level in enumerate(_LEVELS)
        for row, metric in enumerate(("mAP", "Hit1"))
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


def _score_moments(listed: Floats, truths: Floats) -> Floats:
    """R1 and AP at each threshold, for true windows of each length; NaN where there are none.

    `listed` is (queries, windows, 3), and `truths` is (queries, true windows, 2).
    """
    # Reversed, so that of two true windows that fit equally well the later is matched.
    truths = truths[:, ::-1]
    seconds = truths[..., 1] - truths[..., 0]
    counts = np.stack([(seconds > low) & (seconds <= high) for low, high in _LENGTHS.values()], 1)
    queries, lengths = np.nonzero(counts.any(axis=-1))
    overlaps = pairwise_iou(listed, truths)[queries]
    overlaps = np.where(counts[queries, lengths, None], overlaps, -1.0)  # (pairs, windows, true)

    order = np.argsort(-listed[..., 2], axis=1, kind="stable")[queries]
    hits = greedy_hits(np.take_along_axis(overlaps, order[..., None], 1), _THRESHOLDS)
    total, precision, found = np.zeros((3, *hits.shape[1:]))
    found += hits.sum(axis=0)
    for rank in reversed(range(WINDOWS_SCORED)):  # a hit counts the best precision from there on
        precision = np.maximum(precision, found / (rank + 1))
        total += hits[rank] * precision
        found -= hits[rank]
    scores = np.full((*counts.shape[:2], 2, len(_THRESHOLDS)), np.nan)
    scores[queries, lengths, 0] = overlaps[:, 0].max(axis=-1, keepdims=True) >= _THRESHOLDS
    scores[queries, lengths, 1] = total / counts[queries, lengths].sum(axis=-1, keepdims=True)
    return scores


def _score_highlights(saliency: Floats, ratings: Floats) -> Floats:
    """AP and HIT@1 per level, from saliency (queries, any) and ratings (queries, clips, raters)."""
    queries, clips, _ = ratings.shape
    levels, rows = np.array(list(_LEVELS.values())), np.arange(queries)

    # The top clip is chosen before the list is cut to length, and misses if it lies past the end.
    top = saliency.argmax(axis=1) if saliency.size else np.full(queries, clips)
    top_ratings = ratings[rows, top.clip(max=clips - 1)].max(axis=-1) * (top < clips)

    scores = fit_length(saliency, clips)
    order = np.argsort(-scores, axis=1)
    ranked = ratings[rows[:, None], order].swapaxes(1, 2)  # (queries, raters, clips)
    # Tied scores form one threshold, which counts at the last of them.
    is_last = np.diff(np.take_along_axis(scores, order, 1), append=-np.inf) < 0
    taken = np.where(is_last, np.arange(1, clips + 1), clips)
    taken = np.minimum.accumulate(taken[:, ::-1], axis=1)[:, ::-1]
    average = [_average_precision(ranked >= level, taken).mean(axis=1) for level in levels]
    return np.stack([np.transpose(average), top_ratings[:, None] >= levels], axis=1)


def _average_precision(is_positive: NDArray[np.bool_], taken: Indices) -> Floats:
    """AP, (queries, raters, ranks) -> (queries, raters), visiting only the few positive clips.

    `taken`, (queries, ranks), is the number of clips down to each rank's threshold.
    """
    queries, raters, clips = is_positive.shape
    lists, ranks = np.divmod(np.flatnonzero(is_positive), clips)
    found = np.arange(1, len(lists) + 1) - np.searchsorted(lists, lists)
    taken = taken[lists // raters, ranks]
    rises = np.diff(lists * (clips + 1) + taken, append=-1) != 0  # each threshold's last positive
    lists, precision = lists[rises], (found / taken)[rises]
    # Each counts the best precision from there on. Complex numbers are ordered by their real part
    # first, which keeps one list's maximum from running on into the next.
    best = np.maximum.accumulate((-lists + 1j * precision)[::-1])[::-1].imag
    sums, counts = (np.bincount(lists, weights, queries * raters) for weights in (best, None))
    return (sums / np.maximum(counts, 1)).reshape(queries, raters)
