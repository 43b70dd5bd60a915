"""Signals derived from features: each clip's relevance, and each edge's odds as a boundary."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, between

_CLIPS_COMPARED = 3  # on each side of an edge
_CLIPS_SMOOTHED = 8  # on each side of a clip
_SMOOTHING_SECONDS = 6.0
_CLEAR_CUT = 0.15  # in units of FrameChange.cut_strength
_MIN_CUT = 0.5  # half of a clear cut
# Log-odds that a moment ends at an edge.
_CUT_ODDS = 2.0
_NOVELTY_ODDS = 10.0


def relevance(embeddings: Floats, query: QueryFeatures) -> Floats:
    """Each clip's similarity to the query, as a z-score among the reference sentences."""
    reference = embeddings @ query.references.T  # (clips, sentences)
    stats = np.array([reference.mean(axis=1), reference.std(axis=1)], dtype=np.float64)
    # Halfway between each clip's statistics and the video's. A clip that matches all sentences well
    # should count for less, but it is also more likely to show anything at all.
    mean, spread = (stats + stats.mean(axis=1, keepdims=True)) / 2
    scaled: Floats = (embeddings @ query.embedding - mean) / np.maximum(spread, 1e-6)
    return scaled


def cuts(video: VideoFeatures) -> Floats:
    """The cut strength at each inner edge, (clips - 1,). A clear cut is 1 or more."""
    strength_at = dict(zip(video.change.times, video.change.cut_strength, strict=True))
    return np.array([strength_at.get(edge, 0.0) / _CLEAR_CUT for edge in video.edges[1:-1]])


def shots(video: VideoFeatures) -> Floats:
    """The spans between cuts, (shots, 2)."""
    return between(video.edges[np.r_[True, cuts(video) >= _MIN_CUT, True]])


def edge_odds(embeddings: Floats, cuts: Floats) -> Floats:
    """The log-odds that a moment ends at each edge, (clips + 1,), whatever the query."""
    novel = novelty(lagged_cosines(embeddings, 2 * _CLIPS_COMPARED - 1), _CLIPS_COMPARED)
    inner = _CUT_ODDS * np.minimum(cuts, 1.0) + _NOVELTY_ODDS * novel
    # The video's ends count as cuts, and are as likely as its clearest change of scene.
    return np.pad(inner, 1, constant_values=inner.max(initial=_CUT_ODDS))


def smoothed(relevance: Floats, times: Floats, edge_odds: Floats) -> Floats:
    """Relevance averaged over neighbouring clips, but hardly at all across a likely boundary.

    Noise within a shot is evened out, while a short shot keeps its peak.
    """
    position = times / _SMOOTHING_SECONDS + np.append(0.0, np.cumsum(edge_odds[1:-1]))
    total, weight = relevance.copy(), np.ones(len(relevance))
    for distance in range(1, min(_CLIPS_SMOOTHED + 1, len(relevance))):
        earlier, later = slice(None, -distance), slice(distance, None)
        decay = np.exp(position[earlier] - position[later])
        for here, there in ((earlier, later), (later, earlier)):
            total[here] += decay * relevance[there]
            weight[here] += decay
    return total / weight


def lagged_cosines(embeddings: Floats, max_lag: int) -> list[Floats]:
    """For each lag from 1, every clip's cosine similarity to the clip that far after it."""
    return [np.vecdot(embeddings[:-d], embeddings[d:]) for d in range(1, max_lag + 1)]


def novelty(cosines: list[Floats], radius: int) -> Floats:
    """1 minus the best similarity across each edge, among clips within `radius`: (clips - 1,).

    Cutting back and forth within a scene finds a good match across the cut; a new scene does not.
    """
    best: Floats = np.full(len(cosines[0]), -1.0)
    for distance, match in enumerate(cosines[: 2 * radius - 1], 1):
        # Clips i and i + distance lie across the edge that follows clip i + offset.
        for offset in range(max(0, distance - radius), min(distance, radius)):
            crossed = best[offset : offset + len(match)]
            np.maximum(crossed, match, out=crossed)
    return 1 - best
