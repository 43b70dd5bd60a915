"""Batches for the temporal head: one window of a video, or of a remix, for each query."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.models.checkpoints.batches import as_targets, window_inputs
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.network import UNLABELLED, Inputs, Targets, Widths
from vidspan.models.temporal_head.grounder import PyramidCache
from vidspan.models.temporal_head.pyramid import WINDOW, FeaturePyramid
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.models.temporal_head.windows import WindowInputs, cut_windows
from vidspan.training.augment import lookalikes
from vidspan.training.augment.remix import Remixer

_RANDOM_SCALE = 0.12  # the share of windows not at the finest scale that fits the moment
_RANDOM_START = 0.2  # the share of windows that are placed without regard to the moment
_SILENCED = 0.1  # so that a model with audio still works without
_MAX_SPAN = 0.75 * WINDOW
_MIN_VISIBLE = 0.3  # steps of a moment that a window's edge cuts


class WindowBatcher:
    def __init__(
        self,
        footage: ExampleFeatures,
        examples: Sequence[Example],
        reader: QueryReader,
        stats: EmbeddingStats,
        remix: float,
        seed: int,
        lookalikes: Mapping[str, float] | None = None,
    ) -> None:
        """`remix` is the share of remixes, and `lookalikes` each harder kind's share of those."""
        self._footage, self._reader, self._seed = footage, reader, seed
        self._stats, self._pyramids = stats, PyramidCache(stats)
        self._remix, self._remixer = remix, Remixer(footage, examples) if remix else None
        self._lookalikes = {kind: share for kind, share in (lookalikes or {}).items() if share}
        self._queries = {e.query: reader.encoded(footage.query(e)) for e in examples}
        video = footage.video(examples[0])
        dim, audio = video.embeddings.shape[1], 0 if video.audio is None else video.audio.shape[1]
        self.widths = Widths(dim, dim, audio)

    def __call__(
        self, examples: Sequence[Example], *, pinned: bool = False
    ) -> tuple[Inputs, Targets]:
        """Builds a batch, seeded by its queries, so that workers and resuming change nothing."""
        batch = zlib.crc32(repr([example.qid for example in examples]).encode())
        generator = np.random.default_rng([self._seed, batch])
        windows, spans, saliency = zip(*(self._draw(e, generator) for e in examples), strict=True)
        joined = WindowInputs(*map(np.concatenate, zip(*windows, strict=True)))
        return window_inputs(joined), as_targets(spans, saliency)

    def _draw(self, example: Example, generator: Generator) -> tuple[WindowInputs, Floats, Floats]:
        pyramid, seconds, query, is_exhaustive = self._video(example, generator)
        level, spans = _scale(pyramid, seconds, generator)
        scale = pyramid.scales[level]
        start = _start(len(scale.firsts), spans, generator)
        window = cut_windows(scale, self._reader.inputs(pyramid, query), np.array([start]))
        window.audio[:] *= generator.random() >= _SILENCED

        visible = (spans - start).clip(0, WINDOW)
        shortest = np.minimum(np.diff(spans)[:, 0], _MIN_VISIBLE) - 1e-9
        visible = visible[np.diff(visible)[:, 0] >= shortest]
        steps = np.arange(WINDOW)[:, None]
        inside = np.minimum(steps + 1, visible[:, 1]) - np.maximum(steps, visible[:, 0])
        saliency = inside.clip(min=0).sum(axis=1).round(4).clip(max=1)
        if not is_exhaustive:  # a moment's ends say that the steps beside it do not match
            is_known = np.convolve(saliency, np.ones(3), "same") > 0
            saliency[~is_known & (start + steps[:, 0] < len(scale.firsts))] = UNLABELLED
        return window, (visible / WINDOW).astype(np.float32), saliency.astype(np.float32)

    def _video(
        self, example: Example, generator: Generator
    ) -> tuple[FeaturePyramid, Floats, QueryFeatures, bool]:
        """A real or remixed video, its true windows, the query, and whether those are all."""
        query = self._queries[example.query]
        if self._remixer and generator.random() < self._remix:
            kind = self._lookalike_kind(generator)
            if kind and (hard := lookalikes.KINDS[kind](self._remixer.pool, example, generator)):
                return (
                    FeaturePyramid(hard.steps, self._stats),
                    hard.windows,
                    hard.query(query),
                    True,
                )
            if remix := self._remixer.remix(example, generator):
                return FeaturePyramid(remix[0], self._stats), remix[1], query, True
        video = self._footage.video(example)
        assert example.windows is not None
        windows = generator.permutation(example.windows) - video.edges[0]
        return self._pyramids.get(video), windows, query, example.is_exhaustive

    def _lookalike_kind(self, generator: Generator) -> str | None:
        if not self._lookalikes:
            return None
        number = np.searchsorted(np.cumsum([*self._lookalikes.values()]), generator.random())
        return [*self._lookalikes, None][number]


def _scale(pyramid: FeaturePyramid, seconds: Floats, generator: Generator) -> tuple[int, Floats]:
    """Picks a pyramid level, and returns it with the true windows in its steps."""
    edges = map(pyramid.edges_at, range(len(pyramid.scales)))
    spans = [np.interp(seconds, times, np.arange(len(times))) for times in edges]
    if generator.random() < _RANDOM_SCALE:
        level = int(generator.integers(len(spans)))
    else:
        fits = (i for i, scaled in enumerate(spans) if (np.diff(scaled) <= _MAX_SPAN).all())
        level = next(fits, len(spans) - 1)
    return level, spans[level][np.diff(spans[level])[:, 0] > 0]


def _start(count: int, spans: Floats, generator: Generator) -> int:
    """Draws a window's start, favouring the video's two ends, which inference uses more often."""
    low, high = -WINDOW / 4, count - WINDOW * 3 / 4
    if len(spans) and generator.random() >= _RANDOM_START:
        start, end = spans[generator.integers(len(spans))]
        low, high = end - WINDOW + 1, start - 1
    return int(np.clip(round(low + generator.random() * (high - low)), 0, max(count - WINDOW, 0)))
