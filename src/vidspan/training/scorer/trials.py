"""Each labelled query's proposals, with their evidence and how right each is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import RIGHT_IOU, Floats, Indices, as_spans, pairwise_iou
from vidspan.datasets.example import Example
from vidspan.metrics.answers import greedy_hits
from vidspan.models.auto.grounder import Proposer
from vidspan.training.data.base import is_present, scene_of, true_windows
from vidspan.training.data.footage import Footage
from vidspan.training.scorer.variants import variant

_RIVALS_BY_FRAME, _RIVALS_BY_CROP = 3, 2  # videos, as a library looks up both


@dataclass(frozen=True, eq=False)
class Trial:
    example: Example
    spans: Floats
    tracks: Indices
    evidence: dict[str, Floats]
    overlaps: Floats  # (spans, true moments): their IoUs
    rivals: tuple["Trial", ...] = ()  # the same query, in lookalike videos of other scenes

    @cached_property
    def ious(self) -> Floats:
        """Of each span, with its nearest true moment."""
        return np.asarray(self.overlaps.max(axis=1, initial=0))

    def are_right(self, listed: Indices) -> NDArray[np.bool_]:
        """Going down a list of its spans, each true moment can be taken only once."""
        hits = greedy_hits(self.overlaps[None, listed], thresholds=np.array([RIGHT_IOU]))
        return np.asarray(hits.reshape(len(listed)), bool)


class _Match(NamedTuple):
    """A query's best cosine similarities in an example's video."""

    example: Example
    frame: float
    crop: float

    @classmethod
    def of(cls, example: Example, video: VideoFeatures, query: Floats) -> "_Match":
        crops = video.regions.embeddings
        return cls(
            example=example,
            frame=float((video.embeddings @ query).max()),
            crop=float((crops @ query).max()) if len(crops) else -math.inf,
        )

    @property
    def best(self) -> float:
        return max(self.frame, self.crop)


class Trials:
    """Makes the trials of some of a footage's examples."""

    def __init__(
        self,
        footage: Footage,
        examples: Sequence[Example],
        proposers: Mapping[str, Proposer],
        seed: int,
        progress: Progress,
    ) -> None:
        """`proposers` are by scene."""
        self._footage, self._proposers, self._progress = footage, proposers, progress
        self._examples = examples
        self._generator = np.random.default_rng(seed)
        self._of_each_video = list({e.video: e for e in examples}.values())

    def as_labelled(self) -> list[Trial]:
        return [
            replace(trial, rivals=self._rivals(trial.example) if trial.ious.any() else ())
            for trial in self._progress.each("Proposing in rivals", self.without_rivals())
        ]

    def without_rivals(self) -> list[Trial]:
        examples = self._progress.each("Proposing", self._examples)
        return [self._trial(e, self._footage.video(e), true_windows(e)) for e in examples]

    def edited(self) -> list[Trial]:
        """Asks each query of a `variant` of its video."""
        trials = []
        for example in self._progress.each("Proposing in variants", self._examples):
            edited = variant(self._footage.video(example), true_windows(example), self._generator)
            trials.append(self._trial(example, *edited))
        return trials

    def elsewhere(self) -> list[Trial]:
        """Asks each query of a variant of another scene, where it is taken to have no answer.

        Without these, the scorer would learn that every short clip matches.
        """
        footage, trials = self._footage, []
        present = list(filter(is_present, self._examples))
        for example in self._progress.each("Proposing elsewhere", present):
            other = present[self._generator.integers(len(present))]
            if scene_of(other) != scene_of(example):
                edited, _ = variant(footage.video(other), true_windows(other), self._generator)
                asked = replace(other, query=example.query)
                trials.append(self._trial(asked, edited, as_spans([])))
        return trials

    def _rivals(self, example: Example) -> tuple[Trial, ...]:
        """Leaves out videos that match better than the query's own, as they may hold an answer."""
        query, video_of = self._footage.query(example).embedding, self._footage.video
        others = [other for other in self._of_each_video if scene_of(other) != scene_of(example)]
        own, *matches = (_Match.of(one, video_of(one), query) for one in (example, *others))
        weaker = [match for match in matches if match.best < own.best]
        weaker.sort(key=lambda match: -match.frame)
        by_frame, rest = weaker[:_RIVALS_BY_FRAME], weaker[_RIVALS_BY_FRAME:]
        by_crop = sorted(rest, key=lambda match: -match.crop)[:_RIVALS_BY_CROP]
        asked = (replace(match.example, query=example.query) for match in (*by_frame, *by_crop))
        return tuple(self._trial(rival, video_of(rival), as_spans([])) for rival in asked)

    def _trial(self, example: Example, video: VideoFeatures, moments: Floats) -> Trial:
        proposer = self._proposers[scene_of(example)]
        ((spans, tracks, evidence, *_),) = proposer([video], [self._footage.query(example)])
        return Trial(example, spans, tracks, evidence, overlaps=pairwise_iou(spans, moments))
