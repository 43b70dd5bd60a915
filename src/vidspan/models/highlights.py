"""Selects highlights: parts of a video whose total length fits a budget."""

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats, as_spans, between, mean_over
from vidspan.encoders.cosines import cosine_marks
from vidspan.models.grounder import Grounding
from vidspan.models.temporal_head.steps import Steps

SHORTEST_SECONDS = 0.5  # of a part, unless the moment or the video is shorter still
_MIN_SHARE_SECONDS = 3.0  # moments are left out rather than all being cut shorter than this
_PART_SECONDS, _MIN_PARTS = 5.0, 6  # of a summary
_CLIPS_COMPARED = 2000  # bounds the work on a long video
_STILL_MOTION = 0.002  # the mean change between frames of a title card, or of black


def select_highlights(
    video: VideoFeatures, found: Grounding, lowest: float, length: float
) -> tuple[Floats, Floats]:
    """Splits `length` among moments that score `lowest` or more, keeping their salient parts."""
    kept = np.flatnonzero(found.scores.round(4) >= lowest)
    lengths = np.diff(found.spans[kept])[:, 0]
    kept = kept[: max((np.minimum(lengths, _MIN_SHARE_SECONDS).cumsum() <= length).sum(), 1)]
    longest = _length_cap(lengths[: len(kept)], length)
    spans = as_spans([_most_salient(video, found.saliency, s, longest) for s in found.spans[kept]])
    order = spans[:, 0].argsort()
    return spans[order], found.scores[kept][order]


def summary(video: VideoFeatures, length: float, encoder: str) -> Floats:
    """Selects parts without a query, to cover as much of the video as possible without repeats."""
    if video.edges[-1] - video.edges[0] <= length:
        return as_spans(video.edges[[0, -1]])
    steps, size = Steps.from_clips(video), np.clip(length / _MIN_PARTS, 2, _PART_SECONDS)
    activity = np.nan_to_num(steps.motion / _STILL_MOTION, nan=1.0).clip(0.1, 1)
    stride = -(-len(steps) // _CLIPS_COMPARED)
    distances = 1 - steps.embeddings @ steps.embeddings[::stride].T
    cosine = 0.5 ** (distances / (1 - cosine_marks(encoder).half_alike))
    weights = np.add.reduceat(steps.seconds * activity, np.arange(0, len(steps), stride))
    cosine, weights = cosine.astype(np.float32), weights.astype(np.float32)
    cuts = video.edges[np.append(steps.shots, len(steps))]
    free = [(float(a), float(b)) for a, b in between(cuts)]  # a part stays within its shot
    parts, covered = [], np.zeros(len(weights), np.float32)
    while free and length >= SHORTEST_SECONDS:
        gaps = as_spans(free)
        gains = np.maximum(cosine - covered, 1e-3 * cosine) @ weights * activity
        # A glimpse is worth less than a part that can be followed.
        value = mean_over(gaps, video.edges, gains) * np.minimum(np.diff(gaps)[:, 0], size)
        start, end = free.pop(int(value.argmax()))
        first, last = _most_salient(video, gains, np.array([start, end]), min(size, length))
        free += [(a, b) for a, b in ((start, first), (last, end)) if b - a >= SHORTEST_SECONDS]
        is_shown = (video.edges[:-1] < last) & (video.edges[1:] > first)
        covered = np.maximum(covered, cosine[is_shown].max(axis=0))
        parts.append((first, last))
        length -= last - first
    return _merge_adjacent(as_spans(sorted(parts)))


def _length_cap(lengths: Floats, total: float) -> float:
    """The largest cap on `lengths` that keeps their sum at most `total`."""
    for count, length in enumerate(np.sort(lengths)):
        if length > (share := total / (len(lengths) - count)):
            return share
        total -= length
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


def _merge_adjacent(spans: Floats) -> Floats:
    is_apart = spans[1:, 0] > spans[:-1, 1] + 1e-6
    return np.column_stack([spans[np.r_[True, is_apart], 0], spans[np.r_[is_apart, True], 1]])
