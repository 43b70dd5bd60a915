"""IoUs among the thousands of spans of a long video, without comparing every pair."""

import numpy as np

from vidspan.core.spans import Floats, pairwise_iou

_BLOCK = 256  # spans


def best_iou(spans: Floats, others: Floats) -> Floats:
    """Each span's highest IoU with any of the others. It is quickest if the spans are in order."""
    best = []
    for first in range(0, len(spans), _BLOCK):
        block = spans[first : first + _BLOCK]
        is_near = (others[:, 0] < block.max()) & (others[:, 1] > block.min())
        best.append(pairwise_iou(block, others[is_near]).max(axis=1, initial=0))
    return np.concatenate(best)


def best_earlier_iou(spans: Floats) -> Floats:
    """Each span's highest IoU with any that comes before it in the list."""
    best = []
    for first in range(0, len(spans), _BLOCK):
        overlaps = pairwise_iou(spans[first : first + _BLOCK], spans[: first + _BLOCK])
        best.append(np.tril(overlaps, first - 1).max(axis=1))
    return np.concatenate(best)
