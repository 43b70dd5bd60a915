"""Choosing parts of a video that together last no longer than a given length."""

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats, as_spans, between, mean_over
from vidspan.models.cues.steps import Steps
from vidspan.models.grounder import Grounding

SHORTEST_SECONDS = 0.5  # of a part, unless the moment or the video is shorter still
_FAIR_SECONDS = 3.0  # moments are left out rather than all being cut shorter than this
_PART_SECONDS, _FEWEST_PARTS = 5.0, 6  # of a summary
_CLIPS_COMPARED = 2000  # bounds the work on a long video
_LIKENESS_SCALE = 0.15  # of cosine similarity: pictures that differ by this are half alike
_STILL = 0.002  # the mean change between frames of a title card, or of black


def best_parts(
    video: VideoFeatures, found: Grounding, lowest: float, length: float
) -> tuple[Floats, Floats]:
    """Moments that score `lowest` or more share the length. Each gives its most salient part."""
    kept = np.flatnonzero(found.scores.round(4) >= lowest)
    lengths = np.diff(found.spans[kept])[:, 0]
    kept = kept[: max((np.minimum(lengths, _FAIR_SECONDS).cumsum() <= length).sum(), 1)]
    longest = _level(lengths[: len(kept)], length)
    spans = as_spans([_most_salient(video, found.saliency, s, longest) for s in found.spans[kept]])
    order = spans[:, 0].argsort()
    return spans[order], found.scores[kept][order]


def summary(video: VideoFeatures, length: float) -> Floats:
    """With no query: parts that resemble as much of the video as they can, and not each other."""
    if video.edges[-1] - video.edges[0] <= length:
        return as_spans(video.edges[[0, -1]])
    steps, size = Steps.of_clips(video), np.clip(length / _FEWEST_PARTS, 2, _PART_SECONDS)
    liveliness = np.nan_to_num(steps.motion / _STILL, nan=1.0).clip(0.1, 1)
    every = -(-len(steps) // _CLIPS_COMPARED)
    likeness = 0.5 ** ((1 - steps.embeddings @ steps.embeddings[::every].T) / _LIKENESS_SCALE)
    weights = np.add.reduceat(steps.seconds * liveliness, np.arange(0, len(steps), every))
    likeness, weights = likeness.astype(np.float32), weights.astype(np.float32)
    cuts = video.edges[np.append(steps.shots, len(steps))]
    free = [(float(a), float(b)) for a, b in between(cuts)]  # a part keeps within its shot
    parts, covered = [], np.zeros(len(weights), np.float32)
    while free and length >= SHORTEST_SECONDS:
        room = as_spans(free)
        gains = np.maximum(likeness - covered, 1e-3 * likeness) @ weights * liveliness
        # A glimpse is worth less than a part that can be followed.
        worth = mean_over(room, video.edges, gains) * np.minimum(np.diff(room)[:, 0], size)
        start, end = free.pop(int(worth.argmax()))
        first, last = _most_salient(video, gains, np.array([start, end]), min(size, length))
        free += [(a, b) for a, b in ((start, first), (last, end)) if b - a >= SHORTEST_SECONDS]
        is_shown = (video.edges[:-1] < last) & (video.edges[1:] > first)
        covered = np.maximum(covered, likeness[is_shown].max(axis=0))
        parts.append((first, last))
        length -= last - first
    return _joined(as_spans(sorted(parts)))


def _level(lengths: Floats, total: float) -> float:
    """The greatest length to which all may be cut for their sum to be at most `total`."""
    for count, own in enumerate(np.sort(lengths)):
        if own > (share := total / (len(lengths) - count)):
            return share
        total -= own
    return np.inf


def _most_salient(
    video: VideoFeatures, saliency: Floats, span: Floats, seconds: float
) -> tuple[float, float]:
    start, end = span.tolist()
    if end - start <= seconds:
        return start, end
    edges = video.edges[(start < video.edges) & (video.edges < end)]
    # The best part starts or ends on an edge. Among equals, the middle comes first.
    starts = np.r_[(start + end - seconds) / 2, start, end, edges, edges - seconds]
    starts = starts.clip(start, end - seconds)
    means = mean_over(np.column_stack([starts, starts + seconds]), video.edges, saliency)
    best = float(starts[means.round(6).argmax()])
    return best, min(best + seconds, end)


def _joined(spans: Floats) -> Floats:
    is_apart = spans[1:, 0] > spans[:-1, 1] + 1e-6
    return np.column_stack([spans[np.r_[True, is_apart], 0], spans[np.r_[is_apart, True], 1]])
