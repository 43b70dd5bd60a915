"""Cuts each pyramid level into windows, and stitches the network's outputs back together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats, Indices, window_starts
from vidspan.models.temporal_head.pyramid import (
    COARSENING,
    PEAK,
    RELEVANCE,
    WINDOW,
    FeaturePyramid,
    Scale,
)
from vidspan.models.temporal_head.query_inputs import QueryInputs
from vidspan.models.temporal_head.steps import segment_means

_MIN_WINDOWS, _WINDOWS_PER_MOMENT = 24, 3  # read at each scale, if it has that many
_MARGIN = 0.7  # steps; a span that ends this near a window's edge may continue beyond it
_PENALTY = 20.0  # log-odds lost by a span that another window or scale sees better


class WindowInputs(NamedTuple):
    rows: Floats  # (windows, WINDOW, features): input features, words' matches, and embeddings
    text: Floats  # (windows, tokens, features): see `QueryInputs`
    audio: Floats  # (windows, WINDOW, audio dim)


class WindowOutputs(NamedTuple):
    spans: Floats  # (windows, candidates, 2) as fractions of the window
    scores: Floats  # (windows, candidates) logits
    # (windows, WINDOW, 3) logits: saliency, a moment starts with this step, and one ends with it
    curves: Floats


Run = Callable[[WindowInputs], WindowOutputs]


@dataclass(frozen=True, eq=False)
class Proposals:
    spans: Floats  # (candidates, 2) in steps of the finest scale
    scores: Floats  # (candidates,) logits
    curves: Floats  # (finest steps, 3)
    peak: float  # the video's highest relevance


def cut_windows(scale: Scale, query: QueryInputs, starts: Indices) -> WindowInputs:
    """Cuts zero-padded windows."""
    columns = [scale.features, segment_means(query.features, scale.firsts)]
    rows = np.hstack([*columns, scale.steps.embeddings] if query.has_embeddings else columns)
    positions = starts[:, None] + np.arange(WINDOW)
    mask, positions = (positions < len(rows))[..., None], np.minimum(positions, len(rows) - 1)
    texts = np.tile(query.text, (len(starts), 1, 1))
    return WindowInputs(rows[positions] * mask, texts, scale.steps.audio[positions] * mask)


def propose(
    run: Run, pyramids: Sequence[FeaturePyramid], queries: Iterable[QueryInputs], count: int
) -> Iterator[Proposals]:
    """Yields each video's proposals. Windows overlap by half, so a moment lies whole in one."""
    limit, plans, windows = max(_MIN_WINDOWS, _WINDOWS_PER_MOMENT * count), [], []
    for pyramid, query in zip(pyramids, queries, strict=True):
        features, starts = query.features, []
        for scale in pyramid.scales:
            starts.append(_best_starts(segment_means(features[:, RELEVANCE], scale.firsts), limit))
            windows.append(cut_windows(scale, query, starts[-1]))
        plans.append((pyramid, starts, features))
    outputs = run(WindowInputs(*map(np.concatenate, zip(*windows, strict=True))))
    bounds = np.cumsum([len(batch.rows) for batch in windows[:-1]], dtype=int)
    per_scale = map(WindowOutputs, *(np.split(field, bounds) for field in outputs))
    for pyramid, starts, features in plans:
        found = list(islice(per_scale, len(starts)))
        spans, scores = zip(*map(_to_finest_scale, pyramid.scales, starts, found), strict=True)
        curves = _stitch(found[0].curves, starts[0], features[:, RELEVANCE])
        yield Proposals(np.concatenate(spans), np.concatenate(scores), curves, features[0, PEAK])


def _best_starts(relevance: Floats, limit: int) -> Indices:
    """The sorted starts of the `limit` most relevant windows. The rest would waste time."""
    starts = window_starts(len(relevance), WINDOW)
    peaks = np.array([relevance[start : start + WINDOW].max() for start in starts])
    return np.sort(starts[np.argsort(-peaks, kind="stable")[:limit]])


def _to_finest_scale(scale: Scale, starts: Indices, found: WindowOutputs) -> tuple[Floats, Floats]:
    """Returns one scale's spans, in steps of the finest, and their logits."""
    count, offsets = len(scale.firsts), starts[:, None]
    ends = np.clip(found.spans.clip(0, 1) * WINDOW + offsets[..., None], 0, count)
    is_rejected = (offsets > 0) & (ends[..., 0] < offsets + _MARGIN)
    is_rejected |= (offsets < count - WINDOW) & (ends[..., 1] > offsets + WINDOW - _MARGIN)
    is_rejected |= ends[..., 1] - ends[..., 0] < (0.1 if scale.is_finest else COARSENING)
    spans = np.interp(ends, np.arange(count + 1), np.append(scale.firsts, len(scale.finest)))
    return spans.reshape(-1, 2), (found.scores - _PENALTY * is_rejected).ravel()


def _stitch(curves: Floats, starts: Indices, relevance: Floats) -> Floats:
    """Takes each step's values from the window in which it lies nearest the middle.

    A step in no window is no boundary, and gets the saliency of equally relevant steps.
    """
    steps = np.arange(len(relevance))
    windows = np.searchsorted((starts[:-1] + starts[1:] + WINDOW - 1) / 2, steps)
    positions = steps - starts[windows]
    is_read = (positions >= 0) & (positions < WINDOW)
    stitched = np.full((len(steps), 3), -_PENALTY, curves.dtype)
    stitched[is_read] = read = curves[windows[is_read], positions[is_read]]
    ranked = np.sort(relevance[is_read]), np.sort(read[:, 0])
    stitched[~is_read, 0] = np.interp(relevance[~is_read], *ranked)
    return stitched
