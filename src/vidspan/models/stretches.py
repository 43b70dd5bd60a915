"""Any length, for a model that reads a benchmark's features and knows only short videos."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import between, half_overlapping, mean_over, nms
from vidspan.datasets.layouts import Layout
from vidspan.datasets.stored import fitted, is_too_long
from vidspan.models.grounder import Grounding

GroundBatch = Callable[[Sequence[VideoFeatures], Sequence[QueryFeatures], int], list[Grounding]]

_COARSENING = 4
_AT_ONCE = 16  # stretches
_MARGIN = 0.02  # of a stretch; a span that ends this near its edge may go on beyond it
_SHORTEST_WHEN_COARSE = 1 / (4 * _COARSENING)  # of a stretch; a finer scale sees these whole
_MAX_IOU = 0.5


def ground_in_stretches(
    ground: GroundBatch,
    layout: Layout,
    longest: float | None,
    videos: Sequence[VideoFeatures],
    queries: Sequence[QueryFeatures],
    count: int,
) -> list[Grounding]:
    """Videos of the lengths that it was trained on go to `ground` as they are."""
    if not longest or not any(is_too_long(video.duration, longest) for video in videos):
        return ground(videos, queries, count)
    return [
        _merged(ground, layout, longest, video, query, count)
        if is_too_long(video.duration, longest)
        else ground([video], [query], count)[0]
        for video, query in zip(videos, queries, strict=True)
    ]


def _stretches(clips: int, size: int) -> Iterator[tuple[int, int]]:
    """Each scale overlaps by half, and the last is the whole video."""
    while size < clips:
        yield from ((start, start + size) for start in half_overlapping(clips, size).tolist())
        size *= _COARSENING
    yield 0, clips


def _merged(
    ground: GroundBatch,
    layout: Layout,
    longest: float,
    video: VideoFeatures,
    query: QueryFeatures,
    count: int,
) -> Grounding:
    clips = len(video.times)
    size = max(round(clips * longest / video.duration), 2)
    stretches = list(_stretches(clips, size))
    spans, scores, ranks = [], [], []
    saliency, seen = np.zeros(clips), np.zeros(clips)
    for batch in (stretches[i : i + _AT_ONCE] for i in range(0, len(stretches), _AT_ONCE)):
        parts = [_part(video, first, stop, layout) for first, stop in batch]
        answers = ground(parts, [query] * len(parts), count)
        for (first, stop), part, found in zip(batch, parts, answers, strict=True):
            starts, ends = found.spans.T / part.duration
            is_unfit = ((first > 0) & (starts < _MARGIN)) | ((stop < clips) & (ends > 1 - _MARGIN))
            if stop - first > size:
                is_unfit |= ends - starts < _SHORTEST_WHEN_COARSE
            else:
                own = between(video.edges[first : stop + 1] - video.edges[first])
                saliency[first:stop] += mean_over(own, part.edges, found.saliency)
                seen[first:stop] += 1
            spans.append(found.spans + video.edges[first])
            scores.append(found.scores)
            ranks.append(found.scores - is_unfit)
    joined, ranked = np.concatenate(spans).clip(max=video.duration), np.concatenate(ranks)
    best = nms(joined, ranked, _MAX_IOU, count)
    best = best[: max((ranked[best] >= 0).sum(), 1)]
    return Grounding(joined[best], np.concatenate(scores)[best], saliency / seen)


def _part(video: VideoFeatures, first: int, stop: int, layout: Layout) -> VideoFeatures:
    """As if it were a video of its own."""
    pictures = video.embeddings[first:stop, : -2 if layout.endpoints else None]
    sound = None if video.audio is None else video.audio[first:stop]
    if layout.centre:
        pictures = pictures - pictures.mean(axis=0)
        sound = None if sound is None else sound - sound.mean(axis=0)
    duration = float(video.edges[stop] - video.edges[first])
    return fitted(pictures, sound, duration, layout.max_clips, endpoints=layout.endpoints)
