"""What to answer where the footage does not say when a moment ends."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models.cues.reading import Reading

_SECONDS = 16.0
_UNSURE = 0.5  # more likely wrong than right
_NEAR_SECONDS = 0.5


def hedged(
    spans: Floats, scores: Floats, video: VideoFeatures, reading: Reading, query: QueryFeatures
) -> Floats:
    """A long, unsure span with no clear cut at either end is cut to a window round its best frame.

    In one unedited scene a network tends to answer with all of it, which tells a user nothing.
    """
    cuts, spans = video.edges[0] + reading.edges[:-1][reading.steps.cuts >= 1], spans.copy()
    for span in (spans[i] for i in np.flatnonzero(scores < _UNSURE)):
        inside = np.flatnonzero((span[0] <= video.times) & (video.times < span[1]))
        is_on_a_cut = (np.abs(span[:, None] - cuts) < _NEAR_SECONDS).any()
        if span[1] - span[0] > _SECONDS and len(inside) and not is_on_a_cut:
            best = video.times[inside[(video.embeddings[inside] @ query.embedding).argmax()]]
            span[:] = np.clip([best - _SECONDS / 2, best + _SECONDS / 2], *span).round(6)
    return spans
