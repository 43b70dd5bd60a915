"""Padding, matching and batching predictions, so that many queries are scored at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats

# Each metric's value for every query, from 0 to 1. NaN where a query does not count towards it.
Values = dict[str, Floats]

WINDOWS_SCORED = 10


def first_windows(windows: Sequence[Floats], count: int) -> Floats:
    """Stacks windows as (queries, count, 3). Padding ranks last and matches nothing."""
    filled = np.zeros((len(windows), count, 3))
    filled[..., 2] = -np.inf
    for row, listed in zip(filled, windows, strict=True):
        row[: len(listed)] = listed[:count]
    return filled


def fit_length(saliency: Floats, clips: int) -> Floats:
    """Truncates or zero-pads the last axis, as the official scripts do."""
    fitted = np.zeros((*saliency.shape[:-1], clips))
    fitted[..., : saliency.shape[-1]] = saliency[..., :clips]
    return fitted


def greedy_hits(overlaps: Floats, thresholds: Floats) -> NDArray[np.bool_]:
    """Matches each true window once: (queries, ranks, truths) -> (ranks, queries, thresholds)."""
    queries, ranks, true_count = overlaps.shape
    is_free = np.ones((queries, len(thresholds), true_count), dtype=bool)
    hits = np.zeros((ranks, queries, len(thresholds)), dtype=bool)
    may_hit = overlaps.max(axis=-1, initial=-1.0) >= thresholds.min()  # few do
    for rank in np.flatnonzero(may_hit.any(axis=0)):
        active = np.flatnonzero(may_hit[:, rank])
        available = np.where(is_free[active], overlaps[active, None, rank], -1.0)
        rows, levels = np.nonzero((available >= thresholds[:, None]).any(axis=-1))
        hits[rank, active[rows], levels] = True
        is_free[active[rows], levels, available[rows, levels].argmax(axis=-1)] = False
    return hits


def in_batches(
    score: Callable[[Floats, Floats], Floats], guesses: Sequence[Floats], truths: Sequence[Floats]
) -> Floats:
    """Calls `score` once per group of equal shapes, as a call per query would be slow."""
    groups = defaultdict(list)
    for index, (guess, truth) in enumerate(zip(guesses, truths, strict=True)):
        groups[guess.shape, truth.shape].append(index)
    results = [
        score(np.array([guesses[i] for i in group]), np.array([truths[i] for i in group]))
        for group in groups.values()
    ]
    return np.concatenate(results)[np.argsort(np.concatenate(list(groups.values())))]
