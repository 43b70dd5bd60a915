"""R@n and mIoU: the protocol of Charades-STA, ActivityNet Captions and TACoS."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.spans import Floats, nms, pairwise_iou, soft_nms
from vidspan.metrics.answers import Values, first_windows, in_batches

_RANKS = (1, 5)
_THRESHOLDS = (0.3, 0.5, 0.7)
_SOFT_NMS_SIGMA = 0.5


@dataclass(frozen=True)
class Convention:
    """The evaluation details on which papers differ. The defaults are MS-DETR's."""

    strict: bool = False  # a hit needs more than the threshold, not just as much
    nms: float | None = None  # drop windows that overlap a better one by more than this
    soft_nms: bool = False

    def rank(self, windows: Floats) -> Floats:
        spans, scores = windows[:, :2], windows[:, 2]
        if self.nms is not None:
            return windows[nms(spans, scores, self.nms)]
        return windows[soft_nms(spans, scores, _SOFT_NMS_SIGMA)] if self.soft_nms else windows


def best_overlaps(windows: Floats, truths: Floats) -> Floats:
    """Each window's IoU with the true window that it fits best: (queries, windows)."""
    best: Floats = pairwise_iou(windows[..., :2], truths).max(axis=-1)
    return best


def recall_values(windows: list[Floats], truths: list[Floats], convention: Convention) -> Values:
    ranked = first_windows([convention.rank(listed) for listed in windows], max(_RANKS))
    overlaps = in_batches(best_overlaps, list(ranked), truths)
    reaches = np.greater if convention.strict else np.greater_equal
    values: Values = {
        f"R{rank}@{threshold}": reaches(overlaps[:, :rank].max(axis=1), threshold).astype(float)
        for rank in _RANKS
        for threshold in _THRESHOLDS
    }
    return values | {"mIoU": overlaps[:, 0]}
