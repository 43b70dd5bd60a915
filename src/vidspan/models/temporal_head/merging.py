"""Merges many overlapping proposals into a few disjoint moments, by weighted voting."""

import numpy as np

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, iou
from vidspan.models.temporal_head.windows import Proposals

_VOTE_IOU = 0.5
_MAX_COVERED = 0.4  # the share of a candidate that better moments may already cover
_MIN_LENGTH = 0.1  # steps
# How far, in steps, a span's end may be from the truth: a constant, and a share of its length.
_SLACK, _SLACK_PER_STEP = 0.8, 0.05
_MIN_SNAP_ODDS = -2.5


def merge(candidates: Proposals, count: int) -> tuple[Floats, Floats]:
    """Returns 1 to `count` spans in steps, (n, 2), best first, and their logits."""
    steps, spans = len(candidates.curves), candidates.spans.copy()
    spans[:, 0] = spans[:, 0].clip(max=steps - _MIN_LENGTH)
    spans[:, 1] = spans[:, 1].clip(min=spans[:, 0] + _MIN_LENGTH)
    scores, covered = candidates.scores, np.zeros(len(spans))
    moments, logits = np.zeros((0, 2)), list[float]()
    while len(scores) and len(logits) < count:
        best = scores.argmax()
        overlap = iou(spans[best], spans)
        votes = (overlap >= _VOTE_IOU) * overlap * (sigmoid(scores) + 1e-12) ** 2
        start, end = _uncovered(moments, _snap(votes @ spans / votes.sum(), candidates.curves))
        if end - start >= _MIN_LENGTH / 2:
            moments, logits = np.vstack([moments, [start, end]]), [*logits, scores[best]]
            covered += (np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)).clip(min=0)
        keep = (covered <= _MAX_COVERED * (spans[:, 1] - spans[:, 0])) & (overlap < _VOTE_IOU)
        spans, scores, covered = spans[keep], scores[keep], covered[keep]
    return moments, np.array(logits)


def _snap(span: Floats, curves: Floats) -> tuple[float, float]:
    """Moves each end to a nearby step edge, if the network predicts a boundary there."""
    slack = _SLACK + _SLACK_PER_STEP * (span[1] - span[0])
    ends = []
    for side, end in enumerate(span):
        edges = np.arange(len(curves)) + side
        odds = curves[:, 1 + side].clip(max=2) - ((edges - end) / slack) ** 2 / 2
        ends.append(float(edges[odds.argmax()] if odds.max() > _MIN_SNAP_ODDS else end))
    return (ends[0], ends[1]) if ends[1] - ends[0] >= _MIN_LENGTH else (span[0], span[1])


def _uncovered(moments: Floats, span: tuple[float, float]) -> tuple[float, float]:
    """The longest part of a span that none of these moments covers."""
    bounds = np.r_[span[0], np.sort(moments, axis=None).clip(*span), span[1]].reshape(-1, 2)
    start, end = bounds[(bounds[:, 1] - bounds[:, 0]).argmax()]
    return start, end
