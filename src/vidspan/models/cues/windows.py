"""Cutting a scale into windows, and putting a network's answers for them together again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats, Indices, half_overlapping
from vidspan.models.cues.reading import COARSENING, PEAK, RELEVANCE, WINDOW, Reading, Scale
from vidspan.models.cues.steps import means_from

_FEWEST_WINDOWS, _WINDOWS_PER_MOMENT = 24, 3  # that are read of each scale, if it has so many
_MARGIN = 0.7  # steps; a span that ends this near a window's edge may go on beyond it
_UNFIT = 20.0  # log-odds lost by a span that another window or scale sees better


class WindowInputs(NamedTuple):
    rows: Floats  # (windows, WINDOW, cues), and after the cues the embeddings if they are read
    text: Floats  # (windows, 1, width): the query's embedding, or one zero if it is not read
    audio: Floats  # (windows, WINDOW, width of sound)


class WindowOutputs(NamedTuple):
    spans: Floats  # (windows, candidates, 2) as fractions of the window
    scores: Floats  # (windows, candidates) logits
    # (windows, WINDOW, 3) logits: saliency, a moment starts with this step, and one ends with it
    curves: Floats


Run = Callable[[WindowInputs], WindowOutputs]


@dataclass(frozen=True, eq=False)
class Candidates:
    spans: Floats  # (candidates, 2) in steps of the finest scale
    scores: Floats  # (candidates,) logits
    curves: Floats  # (finest steps, 3)
    peak: float  # the video's best match


def cut_windows(
    reading: Reading, level: int, rows: Floats, text: Floats, starts: Indices
) -> WindowInputs:
    """A video that is shorter than a window is followed by zeros."""
    places = starts[:, None] + np.arange(WINDOW)
    is_real = (places < len(rows))[..., None]
    places = np.minimum(places, len(rows) - 1)
    audio = reading.scales[level].steps.audio[places] * is_real
    return WindowInputs(rows[places] * is_real, np.tile(text, (len(starts), 1, 1)), audio)


def text_input(query: QueryFeatures, *, embeddings: bool) -> Floats:
    return query.embedding if embeddings else np.zeros(1, np.float32)


def propose(
    run: Run, readings: Sequence[Reading], query: QueryFeatures, count: int, *, embeddings: bool
) -> Iterator[Candidates]:
    """For `count` moments of each video. Windows overlap by half, so each lies whole in one."""
    text, most = (
        text_input(query, embeddings=embeddings),
        max(_FEWEST_WINDOWS, _WINDOWS_PER_MOMENT * count),
    )
    plans, windows = [], []
    for reading in readings:
        of_query, starts = reading.of_query(query), []
        for level, scale in enumerate(reading.scales):
            starts.append(_best_starts(means_from(of_query[:, RELEVANCE], scale.firsts), most))
            rows = reading.rows(level, of_query, embeddings=embeddings)
            windows.append(cut_windows(reading, level, rows, text, starts[-1]))
        plans.append((reading, starts, of_query))
    answers = run(WindowInputs(*map(np.concatenate, zip(*windows, strict=True))))
    bounds = np.cumsum([len(own.rows) for own in windows[:-1]], dtype=int)
    of_each_scale = map(WindowOutputs, *(np.split(field, bounds) for field in answers))
    for reading, starts, of_query in plans:
        found = list(islice(of_each_scale, len(starts)))
        spans, scores = zip(*map(_placed, reading.scales, starts, found), strict=True)
        curves = _stitched(found[0].curves, starts[0], of_query[:, RELEVANCE])
        yield Candidates(np.concatenate(spans), np.concatenate(scores), curves, of_query[0, PEAK])


def _best_starts(relevance: Floats, most: int) -> Indices:
    """In order, of the windows with the highest peaks. The others would cost time for nothing."""
    starts = half_overlapping(len(relevance), WINDOW)
    peaks = np.array([relevance[start : start + WINDOW].max() for start in starts])
    return np.sort(starts[np.argsort(-peaks, kind="stable")[:most]])


def _placed(scale: Scale, starts: Indices, found: WindowOutputs) -> tuple[Floats, Floats]:
    """One scale's spans, in steps of the finest, and their logits."""
    count, offsets = len(scale.firsts), starts[:, None]
    ends = np.clip(found.spans.clip(0, 1) * WINDOW + offsets[..., None], 0, count)
    is_unfit = (offsets > 0) & (ends[..., 0] < offsets + _MARGIN)
    is_unfit |= (offsets < count - WINDOW) & (ends[..., 1] > offsets + WINDOW - _MARGIN)
    is_unfit |= ends[..., 1] - ends[..., 0] < (0.1 if scale.is_finest else COARSENING)
    spans = np.interp(ends, np.arange(count + 1), np.append(scale.firsts, len(scale.finest)))
    return spans.reshape(-1, 2), (found.scores - _UNFIT * is_unfit).ravel()


def _stitched(curves: Floats, starts: Indices, relevance: Floats) -> Floats:
    """Each step's values, from the window in which it lies nearest the middle.

    A step that no window held ends nothing, and has the saliency of those that are as relevant.
    """
    steps = np.arange(len(relevance))
    windows = np.searchsorted((starts[:-1] + starts[1:] + WINDOW - 1) / 2, steps)
    places = steps - starts[windows]
    is_read = (places >= 0) & (places < WINDOW)
    stitched = np.full((len(steps), 3), -_UNFIT, curves.dtype)
    stitched[is_read] = read = curves[windows[is_read], places[is_read]]
    ranked = np.sort(relevance[is_read]), np.sort(read[:, 0])
    stitched[~is_read, 0] = np.interp(relevance[~is_read], *ranked)
    return stitched
