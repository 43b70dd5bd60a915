"""Arithmetic on spans: arrays whose last axis is (start, end), in any one unit."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]

RIGHT_IOU = 0.3  # with a true moment, from which a moment is right


def as_spans(spans: ArrayLike) -> Floats:
    """Converts to float64 of shape (n, 2), even if empty."""
    return np.asarray(spans, dtype=np.float64).reshape(-1, 2)


def between(edges: Floats) -> Floats:
    """The n spans between n + 1 edges."""
    return np.stack([edges[:-1], edges[1:]], axis=-1)


def iou(first: Floats, second: Floats) -> Floats:
    """Intersection over union of spans that broadcast together; 0 where the union is empty."""
    start_1, end_1, start_2, end_2 = first[..., 0], first[..., 1], second[..., 0], second[..., 1]
    shared = np.maximum(np.minimum(end_1, end_2) - np.maximum(start_1, start_2), 0.0)
    # Where spans overlap their union is their hull, which takes one rounding instead of three.
    hull = np.maximum(end_1, end_2) - np.minimum(start_1, start_2)
    overlap: Floats = np.divide(shared, hull, out=np.zeros(np.shape(shared)), where=hull > 0)
    return overlap


def are_alike(first: Floats, second: Floats) -> NDArray[np.bool_]:
    """Whether spans that broadcast together share more than a fifth of the shorter."""
    shared = np.minimum(first, second)[..., 1] - np.maximum(first, second)[..., 0]
    return np.asarray(shared > np.minimum(np.diff(first), np.diff(second))[..., 0] / 5)


def pairwise_iou(first: Floats, second: Floats) -> Floats:
    """The IoU of every pair: (..., n, 2) and (..., m, 2) -> (..., n, m)."""
    return iou(first[..., :, None, :], second[..., None, :, :])


def nms(
    spans: Floats,
    scores: Floats,
    max_iou: float,
    count: int | None = None,
    is_separate: NDArray[np.bool_] | None = None,
) -> Indices:
    """Non-maximum suppression. Returns the kept indices, best first.

    Two spans that are both marked as separate things never suppress each other.
    """
    remaining = np.argsort(-scores, kind="stable")
    kept: list[np.intp] = []
    while len(remaining) and len(kept) != count:
        best, remaining = remaining[0], remaining[1:]
        kept.append(best)
        survives = iou(spans[best], spans[remaining]) <= max_iou
        if is_separate is not None and is_separate[best]:
            survives |= is_separate[remaining]
        remaining = remaining[survives]
    return np.array(kept, dtype=np.intp)


def mean_over(spans: Floats, edges: Floats, values: Floats) -> Floats:
    """The mean within each span of a curve that has `values[i]` from `edges[i]` to `edges[i + 1]`.

    A span that lies outside the curve gets the value at the nearer end.
    """
    # A search calls this hundreds of times, so it avoids NumPy's wrappers, such as np.clip.
    inside, areas = np.minimum(np.maximum(spans, edges[0]), edges[-1]), np.zeros(len(edges))
    areas[1:] = (values * (edges[1:] - edges[:-1])).cumsum()
    area = np.interp(inside, edges, areas)
    lengths = inside[:, 1] - inside[:, 0]
    at_start = edges[1:-1].searchsorted(inside[:, 0], side="right")
    means: Floats = values[at_start].astype(np.float64)
    np.divide(area[:, 1] - area[:, 0], lengths, out=means, where=lengths > 1e-6)
    return means


def soft_nms(spans: Floats, scores: Floats, sigma: float) -> Indices:
    """Gaussian soft-NMS. Returns all indices, best first."""
    remaining, scores = np.arange(len(spans)), scores.astype(np.float64)
    order = []
    while len(remaining):
        best = remaining[scores[remaining].argmax()]
        order.append(best)
        remaining = remaining[remaining != best]
        scores[remaining] *= np.exp(-(iou(spans[best], spans[remaining]) ** 2) / sigma)
    return np.array(order, dtype=np.intp)


def window_starts(count: int, size: int) -> Indices:
    """The starts of evenly spaced windows that cover `count` steps and overlap by half or more."""
    last = max(count - size, 0)
    return np.linspace(0, last, math.ceil(2 * last / size) + 1).round().astype(int)


def gaps(spans: Floats, start: float, end: float) -> Floats:
    """The parts from `start` to `end` that no span covers, in order."""
    ordered = spans[np.argsort(spans[:, 0])].clip(start, end)
    reached = np.maximum.accumulate(np.append(start, ordered[:, 1]))
    free = np.column_stack([reached, np.append(ordered[:, 0], end)])
    return free[free[:, 1] > free[:, 0]]


def bridged(spans: Floats, max_gap: float) -> Floats:
    """Joins disjoint spans, which are in order, across short gaps."""
    is_apart = spans[1:, 0] - spans[:-1, 1] > max_gap
    is_first, is_last = np.r_[True, is_apart][: len(spans)], np.r_[is_apart, True][: len(spans)]
    return as_spans(np.column_stack([spans[is_first, 0], spans[is_last, 1]]))


def runs(mask: NDArray[np.bool_]) -> Indices:
    """The [first, stop) ranges over which a mask is true, (runs, 2)."""
    padded = np.zeros(len(mask) + 2, bool)  # np.diff takes five times as long on a short mask
    padded[1:-1] = mask
    changes: Indices = (padded[1:] != padded[:-1]).nonzero()[0]
    return changes.reshape(-1, 2)


def split_evenly(edges: Floats, parts: Indices) -> tuple[Floats, Indices]:
    """Splits each clip into that many equal parts. Returns their edges, and each one's clip."""
    clips = np.repeat(np.arange(len(parts)), parts)
    ranks = np.arange(len(clips)) - np.searchsorted(clips, clips)
    return np.append(edges[clips] + np.diff(edges)[clips] * ranks / parts[clips], edges[-1]), clips
