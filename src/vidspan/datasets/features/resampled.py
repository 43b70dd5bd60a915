"""Turns vidspan's own features into what a paper's network reads: even clips, and tokens."""

from collections.abc import Sequence

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.datasets.features.benchmark import fitted, is_too_long
from vidspan.datasets.features.layouts import Layout
from vidspan.encoders.model_ref import resolve


def even_clips(video: VideoFeatures, layout: Layout, longest: float | None = None) -> VideoFeatures:
    """Each clip is the mean of the frames shown during it. See `BenchmarkFeatures` on `longest`."""
    count = max(round(video.duration / layout.clip_seconds), 1)
    if not is_too_long(video.duration, longest):
        count = min(count, layout.max_clips)
    even = np.linspace(0, video.duration, count + 1)
    # Cut at the edges of both, so that each piece lies in one frame's clip and one even clip.
    cuts = np.union1d(even, video.edges)
    frames = np.searchsorted(video.edges[1:-1], cuts[:-1], side="right")
    shares = (np.diff(cuts) / even[1]).astype(np.float32)[:, None]
    rows = np.add.reduceat(video.embeddings[frames] * shares, np.searchsorted(cuts, even[:-1]))
    rows = rows - rows.mean(axis=0) if layout.centre else rows
    return fitted(rows, None, video.duration, count, endpoints=layout.endpoints)


def pinned(layout: Layout) -> Layout:
    """The layout with its text model's revision or full path, so that it is found again."""
    return layout.model_copy(update={"text": resolve(str(layout.text)).pinned_name()})


def with_tokens(
    queries: Sequence[QueryFeatures], layout: Layout, progress: Progress = SILENT
) -> list[QueryFeatures]:
    from vidspan.encoders.token_features import model_tokens  # imports transformers

    sentences = [query.text for query in queries]
    tokens = model_tokens(resolve(str(layout.text)), sentences, layout.max_tokens, progress)
    return [QueryFeatures(q.embedding, tokens=t) for q, t in zip(queries, tokens, strict=True)]
