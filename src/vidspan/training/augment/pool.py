"""The labelled moments that remixes are made of."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.models.temporal_head.steps import Steps

_Moment = tuple[str, float, float]  # a video, a start and an end
_CLEAR_CUT = 1.5
_NEIGHBOURHOOD = 30  # moments


class MomentPool:
    def __init__(self, footage: ExampleFeatures, examples: Sequence[Example]) -> None:
        self._pieces: dict[_Moment, Steps] = {}
        self._answers = defaultdict[str, set[_Moment]](set)
        videos: dict[str, Steps] = {}
        for example in examples:
            video = footage.video(example)
            if example.video not in videos:
                videos[example.video] = Steps.from_clips(video)
            for moment in _moments(example):
                self._answers[example.query].add(moment)
                if moment not in self._pieces:
                    self._pieces[moment] = _piece(videos[example.video], video.times, *moment[1:])
        self._moments = list(self._pieces)
        changes = [np.diff(s.embeddings, axis=0)[s.cuts[1:] == 0] for s in videos.values()]
        no_change = np.zeros_like(next(iter(videos.values())).embeddings[:1])
        self.drifts = l2_normalise(np.concatenate([no_change, *changes]))  # within shots

    def answers(self, example: Example) -> list[Steps]:
        return [self._pieces[moment] for moment in _moments(example)]

    def negatives(self, example: Example, count: int, generator: Generator) -> list[Steps]:
        """Draws moments that the query is not known to describe."""
        drawn = generator.choice(len(self._moments), min(count, len(self._moments)), replace=False)
        return self._undescribed(example, drawn)

    def neighbours(
        self, example: Example, like: Steps, count: int, generator: Generator
    ) -> list[Steps]:
        """Draws such moments from those that look most like a piece."""
        nearest = np.argsort(-self._means @ like.embeddings.mean(axis=0))[:_NEIGHBOURHOOD]
        return self._undescribed(example, generator.permutation(nearest))[:count]

    @cached_property
    def _means(self) -> Floats:
        return l2_normalise(np.array([p.embeddings.sum(axis=0) for p in self._pieces.values()]))

    def _undescribed(self, example: Example, numbers: Iterable[int]) -> list[Steps]:
        answers, others = self._answers[example.query], (self._moments[n] for n in numbers)
        return [self._pieces[m] for m in others if not any(_overlap(m, a) for a in answers)]


def _moments(example: Example) -> list[_Moment]:
    assert example.windows is not None
    return [(example.video, start, end) for start, end in example.windows.tolist()]


def _overlap(first: _Moment, second: _Moment) -> bool:
    return first[0] == second[0] and max(first[1], second[1]) < min(first[2], second[2])


def _piece(video: Steps, times: Floats, start: float, end: float) -> Steps:
    """The clips whose frames lie within a moment, made to last exactly as long as it does."""
    inside = np.flatnonzero((start <= times) & (times < end))
    if not len(inside):
        inside = np.abs(times - (start + end) / 2).argmin(keepdims=True)
    piece, inner = video[inside], video.edges[inside[1:]].clip(start, end)
    piece.cuts[0] = piece.cuts[0] if inside[0] else _CLEAR_CUT
    return replace(piece, seconds=np.diff(np.r_[start, inner, end]).clip(min=1e-3))
