"""Batches for a network that reads cues: one window of a video, or of a remix, for each query."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.models.batches import as_targets, window_inputs
from vidspan.models.cues.background import Background
from vidspan.models.cues.grounder import Readings
from vidspan.models.cues.reading import WINDOW, Reading
from vidspan.models.cues.settings import CueSettings
from vidspan.models.cues.windows import WindowInputs, cut_windows, text_input
from vidspan.models.network import Inputs, Targets, Widths
from vidspan.training.footage import Footage
from vidspan.training.remixing import Remixer

_AT_ANOTHER_SCALE = 0.12  # than the finest at which the moment fits
_ELSEWHERE = 0.2  # the share of windows that are placed without regard to the moment
_SILENCED = 0.1  # so that a model with sound still works without
_LONGEST_FITTING = 0.75 * WINDOW
_LEAST_SEEN = 0.3  # steps of a moment that a window's edge cuts


class CueBatcher:
    def __init__(
        self,
        footage: Footage,
        examples: Sequence[Example],
        cues: CueSettings,
        background: Background,
        remix: float,
        seed: int,
    ) -> None:
        self._footage, self._embeddings, self._seed = footage, cues.embeddings, seed
        self.background, self._readings = background, Readings(background)
        self._remix, self._remixer = remix, Remixer(footage, examples) if remix else None
        video = footage.video(examples[0])
        width, audio = video.embeddings.shape[1], 0 if video.audio is None else video.audio.shape[1]
        self.widths = Widths(width, width, audio)

    def __call__(
        self, examples: Sequence[Example], *, pinned: bool = False
    ) -> tuple[Inputs, Targets]:
        """Its random numbers follow from the batch, so workers and resuming change nothing."""
        batch = zlib.crc32(repr([example.qid for example in examples]).encode())
        generator = np.random.default_rng([self._seed, batch])
        windows, spans, saliency = zip(*(self._one(e, generator) for e in examples), strict=True)
        joined = WindowInputs(*map(np.concatenate, zip(*windows, strict=True)))
        return window_inputs(joined), as_targets(spans, saliency)

    def _one(self, example: Example, generator: Generator) -> tuple[WindowInputs, Floats, Floats]:
        reading, seconds = self._video(example, generator)
        level, spans = _scale(reading, seconds, generator)
        start = _start(len(reading.scales[level].firsts), spans, generator)
        query = self._footage.query(example)
        rows = reading.rows(level, reading.of_query(query), embeddings=self._embeddings)
        text = text_input(query, embeddings=self._embeddings)
        window = cut_windows(reading, level, rows, text, np.array([start]))
        window.audio[:] *= generator.random() >= _SILENCED

        seen = (spans - start).clip(0, WINDOW)
        seen = seen[np.diff(seen)[:, 0] >= np.minimum(np.diff(spans)[:, 0], _LEAST_SEEN) - 1e-9]
        steps = np.arange(WINDOW)[:, None]
        inside = (np.minimum(steps + 1, seen[:, 1]) - np.maximum(steps, seen[:, 0])).clip(min=0)
        saliency = inside.sum(axis=1).round(4).clip(max=1)
        return window, (seen / WINDOW).astype(np.float32), saliency.astype(np.float32)

    def _video(self, example: Example, generator: Generator) -> tuple[Reading, Floats]:
        """With its true windows, in seconds from its first step's start."""
        is_remixed = self._remixer and generator.random() < self._remix
        if self._remixer and is_remixed and (remix := self._remixer.remix(example, generator)):
            return Reading(remix[0], self.background), remix[1]
        video = self._footage.video(example)
        assert example.windows is not None
        return self._readings.of(video), generator.permutation(example.windows) - video.edges[0]


def _scale(reading: Reading, seconds: Floats, generator: Generator) -> tuple[int, Floats]:
    """A level, and the true windows in its steps."""
    edges = map(reading.edges_at, range(len(reading.scales)))
    spans = [np.interp(seconds, own, np.arange(len(own))) for own in edges]
    if generator.random() < _AT_ANOTHER_SCALE:
        level = int(generator.integers(len(spans)))
    else:
        fits = (i for i, own in enumerate(spans) if (np.diff(own) <= _LONGEST_FITTING).all())
        level = next(fits, len(spans) - 1)
    return level, spans[level][np.diff(spans[level])[:, 0] > 0]


def _start(count: int, spans: Floats, generator: Generator) -> int:
    """Windows at a video's two ends are drawn more often, as they are used more often."""
    low, high = -WINDOW / 4, count - WINDOW * 3 / 4
    if len(spans) and generator.random() >= _ELSEWHERE:
        start, end = spans[generator.integers(len(spans))]
        low, high = end - WINDOW + 1, start - 1
    return int(np.clip(round(low + generator.random() * (high - low)), 0, max(count - WINDOW, 0)))
