"""The cues: a few dozen numbers for each step, which say nothing of what is seen in it.

Each is shifted and scaled to lie round 0 and vary by about 1 with the default encoder. Stored
models depend on every line here: a change needs a new `VERSION`, with the old cues kept.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidspan.core.features import QueryFeatures, unit_length
from vidspan.core.spans import Floats, Indices
from vidspan.models import signals
from vidspan.models.cues.background import Background, Chance
from vidspan.models.cues.steps import Steps, means_from

VERSION = 1
COUNT = 49  # of cues
# Places among the query's cues: of the smoothed relevance, and of the video's highest.
RELEVANCE, PEAK = 5, 10
WINDOW = 48  # steps that a network sees at once
COARSENING = 4  # steps of one scale in a step of the next
_NEIGHBOURS = 8  # on each side
_REACHES = (2, 4, 8)


@dataclass(frozen=True, eq=False)
class Scale:
    """Its steps and cues are made when they are needed, as training reads only one scale."""

    finest: Steps
    firsts: Indices  # (steps,): the finest scale's step with which each starts

    @property
    def is_finest(self) -> bool:
        return len(self.firsts) == len(self.finest)

    @cached_property
    def steps(self) -> Steps:
        return self.finest if self.is_finest else self.finest.merged(self.firsts)

    @cached_property
    def cues(self) -> Floats:
        """(steps, some cues): those that hold for any query."""
        return _of_footage(self.steps)


class Reading:
    """A video at ever coarser scales, until it fits one window."""

    def __init__(self, clips: Steps, background: Background) -> None:
        self.steps = steps = clips.divided()
        self.edges = steps.edges
        self._background, self._chance = background, background.of_pictures(steps.embeddings)
        self._odds = odds = signals.edge_odds(steps.embeddings, steps.cuts[1:])
        firsts = np.arange(len(steps))
        self.scales = [Scale(steps, firsts)]
        while len(firsts) > WINDOW:
            firsts = _likeliest_of_each_few(firsts, odds)
            self.scales.append(Scale(steps, firsts))

    def of_query(self, query: QueryFeatures) -> Floats:
        """(finest steps, the other cues). They compare with the whole video, not with a window."""
        embeddings, background = self.steps.embeddings, self._background
        raw, everyday = embeddings @ query.embedding, embeddings @ query.references.T
        match, chance = background.standardised(raw), background.of_sentence(query.embedding)
        relevance = match - chance.head_start - self._chance.head_start
        smoothed = signals.smoothed(relevance, self.edges[:-1] + self.steps.seconds / 2, self._odds)
        peak, spread = smoothed.max(), np.maximum(everyday.std(axis=1), 1e-6)
        typical_match = unit_length(np.exp(3 * (smoothed - peak)).astype(np.float32) @ embeddings)
        columns = np.broadcast_arrays(
            match / 2,
            (match - match.max()) / 2 + 1,
            (raw - everyday.mean(axis=1)) / spread / 2,
            (raw - everyday.max(axis=1)) / spread / 2 + 1,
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
            *_of_chance(chance),
            *_of_chance(self._chance),
        )
        return np.column_stack(columns).astype(np.float32)

    def rows(self, level: int, of_query: Floats, *, embeddings: bool) -> Floats:
        """(steps of that scale, COUNT), followed if wanted by the embeddings themselves."""
        scale = self.scales[level]
        columns = [scale.cues, means_from(of_query, scale.firsts)]
        return np.hstack([*columns, scale.steps.embeddings] if embeddings else columns)

    def edges_at(self, level: int) -> Floats:
        """(steps of that scale + 1,) in seconds."""
        return np.append(self.edges[self.scales[level].firsts], self.edges[-1])


def _of_footage(steps: Steps) -> Floats:
    count, has_change = len(steps), np.isfinite(steps.motion)
    matches = signals.matches(steps.embeddings, 2 * max(_REACHES) - 1)
    neighbours = np.full((count, 2, _NEIGHBOURS), -2.0)  # beyond the video, nothing is alike
    for distance, match in enumerate(map(_centred, matches[:_NEIGHBOURS])):
        neighbours[: len(match), 0, distance] = match
        neighbours[count - len(match) :, 1, distance] = match
    # As a ratio, because the change from one frame to the next depends on the frame rate.
    motion = np.log(np.nan_to_num(steps.motion) + 1e-3)
    is_first, is_last = np.arange(count) == 0, np.arange(count) == count - 1
    columns = [
        np.ones(count),  # beyond the video's end, every cue is 0
        is_first,
        is_last,
        np.log(steps.seconds.clip(0.1, 100)) - 0.7,
        np.full(count, np.log(np.clip(steps.seconds.sum(), 3, 100)) - 4),
        has_change,
        motion - np.median(motion),
        np.minimum(steps.cuts, 1) * ~is_first * 2,
        np.minimum(steps.cuts, 3) * ~is_first,
        np.full(count, np.minimum(steps.cuts[1:], 1).sum() / count * 4),
        *(np.append(0.0, 5 * signals.novelty(matches, reach)) for reach in _REACHES),
        neighbours.reshape(count, -1),
    ]
    return np.column_stack(columns).astype(np.float32)


def _of_chance(chance: Chance) -> tuple[Floats, ...]:
    return 2 * chance.mean, 4 * chance.spread, 12 * chance.plainness


def _centred(similarity: Floats) -> Floats:
    """Of two pictures, or of two sentences. Unrelated ones have about 0.55."""
    return (similarity - 0.75) * 6


def _likeliest_of_each_few(firsts: Indices, odds: Floats) -> Indices:
    """The edges that a coarser scale keeps. So a moment's ends tend to be edges at every scale."""
    groups = np.pad(firsts, (0, -len(firsts) % COARSENING), mode="edge").reshape(-1, COARSENING)
    kept: Indices = groups[np.arange(len(groups)), odds[groups].argmax(axis=1)]
    kept[0] = 0
    return kept
