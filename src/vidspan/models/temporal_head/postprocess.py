"""The 16 s rule, which only the checkpoints that were made with it still use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models.temporal_head.steps import Steps

_SECONDS = 16.0
_UNSURE = 0.5  # more likely wrong than right
_NEAR_SECONDS = 0.5


def shortens_spans(config: Mapping[str, Any]) -> bool:
    """Checkpoints that predate this key all used the rule."""
    return bool(config.get("shortens_spans", True))


def shorten_unsure_spans(
    spans: Floats, scores: Floats, video: VideoFeatures, steps: Steps, query: QueryFeatures
) -> Floats:
    """Trims long, low-scoring spans with no cut at either end to a window around the best frame.

    In one unedited scene a network tends to return all of it, which tells a user nothing.
    """
    cuts, spans = video.edges[0] + steps.edges[:-1][steps.cuts >= 1], spans.copy()
    for span in (spans[i] for i in np.flatnonzero(scores < _UNSURE)):
        inside = np.flatnonzero((span[0] <= video.times) & (video.times < span[1]))
        is_on_a_cut = (np.abs(span[:, None] - cuts) < _NEAR_SECONDS).any()
        if span[1] - span[0] > _SECONDS and len(inside) and not is_on_a_cut:
            best = video.times[inside[(video.embeddings[inside] @ query.embedding).argmax()]]
            span[:] = np.clip([best - _SECONDS / 2, best + _SECONDS / 2], *span).round(6)
    return spans
