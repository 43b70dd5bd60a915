"""A video as short steps, with each step's relevance and each edge's odds as a boundary."""

from functools import cached_property

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, between, split_evenly
from vidspan.models import signals
from vidspan.models.auto import evidence
from vidspan.models.embedding_stats import EmbeddingStats

_STEP_SECONDS, _MAX_STEPS_PER_CLIP = 2.5, 6
_SIDE_SECONDS = 15.0  # compared across an edge
_PER_SCENE_CHANGE = 4.0  # log-odds, for a squared distance of 1
_MIN_CUT, _SNAP_SECONDS = 0.5, 1.25
_LOOKALIKE_CLIPS = 64  # on each side
_LOOKALIKE_COSINE = 0.05  # below 1, at which another clip counts 1/e as much
_LOOKALIKE_SHARE = 0.6
_CROP_SHARE = 0.5


class Timeline:
    def __init__(self, video: VideoFeatures, stats: EmbeddingStats) -> None:
        self._stats, self._embeddings, self._regions = stats, video.embeddings, video.regions
        parts = np.round(np.diff(video.edges) / _STEP_SECONDS).clip(1, _MAX_STEPS_PER_CLIP)
        self.edges, self._clips = split_evenly(video.edges, parts.astype(int))
        self._cuts = video.edges[1:-1][signals.cuts(video) >= _MIN_CUT]
        self.seconds = np.diff(self.edges)

    def relevance(self, query: QueryFeatures) -> Floats:
        """(steps,). Frames that look alike share their evidence, which evens out the noise."""
        own = evidence.relevance(self._embeddings, query, self._stats)
        total, weight = own.copy(), np.ones(len(own))
        for lag, likeness in enumerate(self._lookalikes, 1):
            for here, there in ((np.s_[:-lag], np.s_[lag:]), (np.s_[lag:], np.s_[:-lag])):
                total[here] += likeness * own[there]
                weight[here] += likeness
        frames = (own + _LOOKALIKE_SHARE * (total / weight - own))[self._clips]
        return self._with_crops(frames, query) if len(self._regions.spans) else frames

    def snapped(self, span: Floats) -> Floats:
        """Moves an end that is just past a cut back to it, so that no other shot flashes by."""
        start, end = span
        reach = min(_SNAP_SECONDS, 0.4 * (end - start))
        firsts = self._cuts[(start <= self._cuts) & (self._cuts <= start + reach)]
        lasts = self._cuts[(end - reach <= self._cuts) & (self._cuts <= end)]
        return np.array([min(firsts, default=start), max(lasts, default=end)])

    @cached_property
    def edge_odds(self) -> Floats:
        """(steps + 1,): the log-odds that a moment ends at each inner edge, whatever the query."""
        odds = np.zeros(len(self.edges))
        weighted = self._embeddings[self._clips] * self.seconds[:, None].astype(np.float32)
        totals = np.vstack([np.zeros_like(weighted[:1]), weighted.cumsum(axis=0, dtype=np.float64)])
        inner = np.arange(1, len(self.seconds))
        before = np.minimum(
            np.searchsorted(self.edges, self.edges[inner] - _SIDE_SECONDS), inner - 1
        )
        after = np.searchsorted(self.edges[:-1], self.edges[inner] + _SIDE_SECONDS)
        means = [
            (totals[side] - totals[inner]) / (self.edges[side] - self.edges[inner])[:, None]
            for side in (before, after)
        ]
        odds[inner] += _PER_SCENE_CHANGE * np.square(means[0] - means[1]).sum(axis=1)
        return odds

    @cached_property
    def _lookalikes(self) -> list[Floats]:
        cosines = signals.lagged_cosines(self._embeddings, _LOOKALIKE_CLIPS)
        return [np.exp((lagged - 1) / _LOOKALIKE_COSINE) for lagged in cosines if len(lagged)]

    def _with_crops(self, frames: Floats, query: QueryFeatures) -> Floats:
        """Mixes in each step's best crop. Still steps without one count as no better than usual."""
        regions, middles = self._regions, between(self.edges).mean(axis=1)
        crops = np.full(len(frames), -np.inf)
        firsts, lasts = np.searchsorted(self.edges[1:-1], regions.spans + np.array([0.4, -0.4])).T
        values = evidence.relevance(regions.embeddings, query, self._stats)
        for first, last, value in zip(firsts, lasts, values, strict=True):
            steps = crops[first : max(first, last) + 1]
            np.maximum(steps, value, out=steps)
        has_crop = np.isfinite(crops)
        # Crops and frames have different levels, which must not favour the steps that have both.
        crops -= np.mean(crops[has_crop] - frames[has_crop])
        is_still = np.searchsorted(regions.shots.ravel(), middles, "right") % 2 == 1
        others = np.where(is_still, np.minimum(frames, np.median(crops[has_crop])), frames)
        return frames + _CROP_SHARE * (np.where(has_crop, crops, others) - frames)
