"""From many overlapping candidates to a few moments that do not overlap."""

import numpy as np

from vidspan.core.spans import Floats, iou
from vidspan.models.cues.windows import Candidates
from vidspan.models.grounder import probability

_AGREEING_IOU = 0.5
_MOST_TAKEN = 0.4  # the share of a candidate that better moments may already hold
_SHORTEST = 0.1  # steps
# How far, in steps, a span's end may be from the truth: a constant, and a share of its length.
_SLACK, _SLACK_PER_STEP = 0.8, 0.05
_LEAST_ODDS_TO_SNAP = -2.5


def merge(candidates: Candidates, count: int) -> tuple[Floats, Floats]:
    """Up to `count` spans in steps, (n, 2), best first, and their logits. There is always one."""
    steps, spans = len(candidates.curves), candidates.spans.copy()
    spans[:, 0] = spans[:, 0].clip(max=steps - _SHORTEST)
    spans[:, 1] = spans[:, 1].clip(min=spans[:, 0] + _SHORTEST)
    scores, taken = candidates.scores, np.zeros(len(spans))
    moments, logits = np.zeros((0, 2)), list[float]()
    while len(scores) and len(logits) < count:
        best = scores.argmax()
        overlap = iou(spans[best], spans)
        votes = (overlap >= _AGREEING_IOU) * overlap * (probability(scores) + 1e-12) ** 2
        start, end = _beside(moments, _snapped(votes @ spans / votes.sum(), candidates.curves))
        if end - start >= _SHORTEST / 2:
            moments, logits = np.vstack([moments, [start, end]]), [*logits, scores[best]]
            taken += (np.minimum(spans[:, 1], end) - np.maximum(spans[:, 0], start)).clip(min=0)
        is_left = (taken <= _MOST_TAKEN * (spans[:, 1] - spans[:, 0])) & (overlap < _AGREEING_IOU)
        spans, scores, taken = spans[is_left], scores[is_left], taken[is_left]
    return moments, np.array(logits)


def _snapped(span: Floats, curves: Floats) -> tuple[float, float]:
    """Moves each end to a nearby edge between steps, if the network takes that for an end."""
    slack = _SLACK + _SLACK_PER_STEP * (span[1] - span[0])
    ends = []
    for side, end in enumerate(span):
        edges = np.arange(len(curves)) + side
        odds = curves[:, 1 + side].clip(max=2) - ((edges - end) / slack) ** 2 / 2
        ends.append(float(edges[odds.argmax()] if odds.max() > _LEAST_ODDS_TO_SNAP else end))
    return (ends[0], ends[1]) if ends[1] - ends[0] >= _SHORTEST else (span[0], span[1])


def _beside(moments: Floats, span: tuple[float, float]) -> tuple[float, float]:
    """The longest part of a span that none of these moments holds."""
    bounds = np.r_[span[0], np.sort(moments, axis=None).clip(*span), span[1]].reshape(-1, 2)
    start, end = bounds[(bounds[:, 1] - bounds[:, 0]).argmax()]
    return start, end
