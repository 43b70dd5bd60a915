"""What the features say about each clip, and about each edge between clips."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats

_CLIPS_COMPARED = 3  # on each side of an edge
_CLIPS_SMOOTHED = 8  # on each side of a clip
_SMOOTHING_SECONDS = 6.0
_CLEAR_CUT = 0.15  # in units of PictureChange.cut_strength
# Log-odds that a moment ends at an edge.
_FOR_A_CUT = 2.0
_PER_UNIT_OF_NOVELTY = 10.0


def relevance(embeddings: Floats, query: QueryFeatures) -> Floats:
    """(clips,): by how many standard deviations the query fits better than everyday sentences."""
    everyday = embeddings @ query.references.T  # (clips, sentences)
    own = np.array([everyday.mean(axis=1), everyday.std(axis=1)], dtype=np.float64)
    # Halfway between each clip's figures and the video's. A clip that fits all sentences well
    # should count for less, but it is also more likely to show anything at all.
    mean, spread = (own + own.mean(axis=1, keepdims=True)) / 2
    scaled: Floats = (embeddings @ query.embedding - mean) / np.maximum(spread, 1e-6)
    return scaled


def cuts(video: VideoFeatures) -> Floats:
    """(clips - 1,): the strength of the cut at each inner edge. A clear one is 1 or more."""
    strength_at = dict(zip(video.change.times, video.change.cut_strength, strict=True))
    return np.array([strength_at.get(edge, 0.0) / _CLEAR_CUT for edge in video.edges[1:-1]])


def edge_odds(embeddings: Floats, cuts: Floats) -> Floats:
    """(clips + 1,): how strongly each edge, whatever the query, suggests that a moment ends."""
    novel = novelty(matches(embeddings, 2 * _CLIPS_COMPARED - 1), _CLIPS_COMPARED)
    inner = _FOR_A_CUT * np.minimum(cuts, 1.0) + _PER_UNIT_OF_NOVELTY * novel
    # The video's own ends are cuts, and as likely as its clearest change of scene.
    return np.pad(inner, 1, constant_values=inner.max(initial=_FOR_A_CUT))


def smoothed(relevance: Floats, times: Floats, edge_odds: Floats) -> Floats:
    """Relevance averaged over neighbouring clips, but hardly at all across a likely end.

    Noise within a shot is evened out, while a short shot keeps its own peak.
    """
    position = times / _SMOOTHING_SECONDS + np.append(0.0, np.cumsum(edge_odds[1:-1]))
    total, weight = relevance.copy(), np.ones(len(relevance))
    for distance in range(1, min(_CLIPS_SMOOTHED + 1, len(relevance))):
        earlier, later = slice(None, -distance), slice(distance, None)
        nearness = np.exp(position[earlier] - position[later])
        for here, there in ((earlier, later), (later, earlier)):
            total[here] += nearness * relevance[there]
            weight[here] += nearness
    return total / weight


def matches(embeddings: Floats, farthest: int) -> list[Floats]:
    """For each distance from 1, every clip's similarity to the one that far after it."""
    return [np.vecdot(embeddings[:-d], embeddings[d:]) for d in range(1, farthest + 1)]


def novelty(matches: list[Floats], reach: int) -> Floats:
    """(clips - 1,): one less the best match between clips within `reach` on an edge's two sides.

    Cutting back and forth within a scene finds a good match across the cut; a new scene does not.
    """
    best: Floats = np.full(len(matches[0]), -1.0)
    for distance, match in enumerate(matches[: 2 * reach - 1], 1):
        # Clips i and i + distance lie across the edge that follows clip i + offset.
        for offset in range(max(0, distance - reach), min(distance, reach)):
            crossed = best[offset : offset + len(match)]
            np.maximum(crossed, match, out=crossed)
    return 1 - best
