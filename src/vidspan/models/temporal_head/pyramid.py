"""The temporal head's input features: a few dozen similarity and timing values per step.

They say nothing of what a step shows. Each has about zero mean and unit variance with the default
encoder. Stored models depend on every line here: a change needs a new `VERSION`, beside this one.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidspan.core.features import QueryFeatures, l2_normalise
from vidspan.core.spans import Floats, Indices
from vidspan.models import signals
from vidspan.models.embedding_stats import ChanceStats, EmbeddingStats
from vidspan.models.temporal_head.steps import Steps

VERSION = 1
COUNT = 49  # of input features
# Columns of `query_features`: the smoothed relevance, and its maximum over the video.
RELEVANCE, PEAK = 5, 10
WINDOW = 48  # steps that a network sees at once
COARSENING = 4  # steps of one scale in a step of the next
_NEIGHBOURS = 8  # on each side
_RADII = (2, 4, 8)


@dataclass(frozen=True, eq=False)
class Scale:
    """One level of the pyramid. It is computed lazily, as training reads only one level."""

    finest: Steps
    firsts: Indices  # (steps,): where each step starts, as an index into `finest`

    @property
    def is_finest(self) -> bool:
        return len(self.firsts) == len(self.finest)

    @cached_property
    def steps(self) -> Steps:
        return self.finest if self.is_finest else self.finest.merged(self.firsts)

    @cached_property
    def features(self) -> Floats:
        """(steps, features): the input features that do not depend on the query."""
        return _video_features(self.steps)


class FeaturePyramid:
    """A video at ever coarser scales, until it fits one window."""

    def __init__(self, clips: Steps, stats: EmbeddingStats) -> None:
        self.steps = steps = clips.divided()
        self.edges = steps.edges
        self.stats, self._chance = stats, stats.of_frames(steps.embeddings)
        self._odds = odds = signals.edge_odds(steps.embeddings, steps.cuts[1:])
        firsts = np.arange(len(steps))
        self.scales = [Scale(steps, firsts)]
        while len(firsts) > WINDOW:
            firsts = _coarser_edges(firsts, odds)
            self.scales.append(Scale(steps, firsts))

    def query_features(self, query: QueryFeatures) -> Floats:
        """(finest steps, features): those that depend on the query, relative to the whole video."""
        embeddings, stats = self.steps.embeddings, self.stats
        raw, reference = embeddings @ query.embedding, embeddings @ query.references.T
        match, chance = stats.standardise(raw), stats.of_sentence(query.embedding)
        relevance = match - chance.bias - self._chance.bias
        smoothed = signals.smoothed(relevance, self.edges[:-1] + self.steps.seconds / 2, self._odds)
        peak, spread = smoothed.max(), np.maximum(reference.std(axis=1), 1e-6)
        typical_match = l2_normalise(np.exp(3 * (smoothed - peak)).astype(np.float32) @ embeddings)
        columns = np.broadcast_arrays(
            match / 2,
            (match - match.max()) / 2 + 1,
            (raw - reference.mean(axis=1)) / spread / 2,
            (raw - reference.max(axis=1)) / spread / 2 + 1,
            relevance / 1.5,
            smoothed / 1.5,
            (relevance - relevance.max()) / 1.5 + 1,
            np.maximum(smoothed - peak, -3.0) + 1.5,
            _centred(embeddings @ typical_match),
            _centred(embeddings @ embeddings[smoothed.argmax()]),
            peak - 3,
            np.median(relevance),
            match.max() - 3,
            _centred(query.references @ query.embedding).max(),
            *_chance_features(chance),
            *_chance_features(self._chance),
        )
        return np.column_stack(columns).astype(np.float32)

    def edges_at(self, level: int) -> Floats:
        """A level's step edges in seconds, (steps + 1,)."""
        return np.append(self.edges[self.scales[level].firsts], self.edges[-1])


def _video_features(steps: Steps) -> Floats:
    count, has_change = len(steps), np.isfinite(steps.motion)
    matches = signals.lagged_cosines(steps.embeddings, 2 * max(_RADII) - 1)
    neighbours = np.full((count, 2, _NEIGHBOURS), -2.0)  # beyond the video, nothing is similar
    for distance, match in enumerate(map(_centred, matches[:_NEIGHBOURS])):
        neighbours[: len(match), 0, distance] = match
        neighbours[count - len(match) :, 1, distance] = match
    # As a ratio, because the change from one frame to the next depends on the frame rate.
    motion = np.log(np.nan_to_num(steps.motion) + 1e-3)
    is_first, is_last = np.arange(count) == 0, np.arange(count) == count - 1
    columns = [
        np.ones(count),  # beyond the video's end, every feature is 0
        is_first,
        is_last,
        np.log(steps.seconds.clip(0.1, 100)) - 0.7,
        np.full(count, np.log(np.clip(steps.seconds.sum(), 3, 100)) - 4),
        has_change,
        motion - np.median(motion),
        np.minimum(steps.cuts, 1) * ~is_first * 2,
        np.minimum(steps.cuts, 3) * ~is_first,
        np.full(count, np.minimum(steps.cuts[1:], 1).sum() / count * 4),
        *(np.append(0.0, 5 * signals.novelty(matches, radius)) for radius in _RADII),
        neighbours.reshape(count, -1),
    ]
    return np.column_stack(columns).astype(np.float32)


def _chance_features(chance: ChanceStats) -> tuple[Floats, ...]:
    return 2 * chance.mean, 4 * chance.spread, 12 * chance.typicality


def _centred(similarity: Floats) -> Floats:
    """Rescales an image-image or text-text cosine similarity. Unrelated pairs have about 0.55."""
    return (similarity - 0.75) * 6


def _coarser_edges(firsts: Indices, odds: Floats) -> Indices:
    """Keeps the likeliest edge of each group, so a moment's ends tend to survive coarsening."""
    groups = np.pad(firsts, (0, -len(firsts) % COARSENING), mode="edge").reshape(-1, COARSENING)
    kept: Indices = groups[np.arange(len(groups)), odds[groups].argmax(axis=1)]
    kept[0] = 0
    return kept
