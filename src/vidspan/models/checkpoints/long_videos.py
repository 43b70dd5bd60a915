"""Grounds long videos in segments, for a model trained on short benchmark videos."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import between, mean_over, nms, window_starts
from vidspan.datasets.features.benchmark import fitted, is_too_long
from vidspan.datasets.features.layouts import Layout
from vidspan.models.grounder import Grounding

GroundBatch = Callable[[Sequence[VideoFeatures], Sequence[QueryFeatures], int], list[Grounding]]

_COARSENING = 4
_BATCH = 16  # segments
_MARGIN = 0.02  # of a segment; a span that ends this near its edge may continue beyond it
_MIN_COARSE_LENGTH = 1 / (4 * _COARSENING)  # of a segment; a finer scale sees these whole
_MAX_IOU = 0.5


def _segments(clips: int, size: int) -> Iterator[tuple[int, int]]:
    """Yields half-overlapping clip ranges at ever coarser scales, ending with the whole video."""
    while size < clips:
        yield from ((start, start + size) for start in window_starts(clips, size).tolist())
        size *= _COARSENING
    yield 0, clips


def ground_in_segments(
    ground: GroundBatch,
    layout: Layout,
    longest: float,
    video: VideoFeatures,
    query: QueryFeatures,
    count: int,
) -> Grounding:
    """Grounds each segment and merges the results. `longest` is the training length in seconds."""
    if not is_too_long(video.duration, longest):
        return ground([video], [query], count)[0]
    clips = len(video.times)
    size = max(round(clips * longest / video.duration), 2)
    segments = list(_segments(clips, size))
    spans, scores, ranks = [], [], []
    saliency, coverage = np.zeros(clips), np.zeros(clips)
    for batch in (segments[i : i + _BATCH] for i in range(0, len(segments), _BATCH)):
        parts = [_crop(video, first, stop, layout) for first, stop in batch]
        groundings = ground(parts, [query] * len(parts), count)
        for (first, stop), part, found in zip(batch, parts, groundings, strict=True):
            starts, ends = found.spans.T / part.duration
            is_rejected = (first > 0) & (starts < _MARGIN)
            is_rejected |= (stop < clips) & (ends > 1 - _MARGIN)
            if stop - first > size:
                is_rejected |= ends - starts < _MIN_COARSE_LENGTH
            else:
                clip_spans = between(video.edges[first : stop + 1] - video.edges[first])
                saliency[first:stop] += mean_over(clip_spans, part.edges, found.saliency)
                coverage[first:stop] += 1
            spans.append(found.spans + video.edges[first])
            scores.append(found.scores)
            ranks.append(found.scores - is_rejected)
    joined, ranked = np.concatenate(spans).clip(max=video.duration), np.concatenate(ranks)
    best = nms(joined, ranked, _MAX_IOU, count)
    best = best[: max((ranked[best] >= 0).sum(), 1)]
    return Grounding(joined[best], np.concatenate(scores)[best], saliency / coverage)


def _crop(video: VideoFeatures, first: int, stop: int, layout: Layout) -> VideoFeatures:
    """Returns a range of clips, preprocessed as if it were a whole video."""
    images = video.embeddings[first:stop, : -2 if layout.endpoints else None]
    audio = None if video.audio is None else video.audio[first:stop]
    if layout.centre:
        images = images - images.mean(axis=0)
        audio = None if audio is None else audio - audio.mean(axis=0)
    duration = float(video.edges[stop] - video.edges[first])
    return fitted(images, audio, duration, layout.max_clips, endpoints=layout.endpoints)
