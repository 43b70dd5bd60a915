"""Each labelled query's proposals, with their evidence and how right each is."""

import math
from dataclasses import dataclass, replace

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, as_spans, pairwise_iou
from vidspan.datasets.example import Example
from vidspan.models.auto.grounder import Proposer
from vidspan.training.data.base import is_present, true_windows
from vidspan.training.data.footage import Footage
from vidspan.training.scorer.variants import variant

_RIVALS_BY_FRAME, _RIVALS_BY_CROP = 3, 2  # videos, as a library looks up both


@dataclass(frozen=True, eq=False)
class Trial:
    example: Example
    spans: Floats
    evidence: dict[str, Floats]
    ious: Floats  # of each span, with its nearest true moment
    rivals: tuple["Trial", ...] = ()  # the same query, in lookalike videos of other scenes


def scene_of(example: Example) -> str:
    return example.scene or example.video


class Trials:
    """Makes the trials of some footage's examples."""

    def __init__(self, footage: Footage, proposer: Proposer, seed: int, progress: Progress) -> None:
        self._footage, self._proposer, self._progress = footage, proposer, progress
        self._generator = np.random.default_rng(seed)
        self._of_each_video = list({e.video: e for e in footage.examples}.values())

    def as_labelled(self) -> list[Trial]:
        trials = []
        for example in self._progress.each("Proposing", self._footage.examples):
            trial = self._trial(example, self._footage.video(example), true_windows(example))
            trials.append(replace(trial, rivals=self._rivals(example) if trial.ious.any() else ()))
        return trials

    def edited(self) -> list[Trial]:
        """Asks each query of a `variant` of its video."""
        trials = []
        for example in self._progress.each("Proposing in variants", self._footage.examples):
            edited = variant(self._footage.video(example), true_windows(example), self._generator)
            trials.append(self._trial(example, *edited))
        return trials

    def elsewhere(self) -> list[Trial]:
        """Asks each query of a variant of another scene, where it is taken to have no answer.

        Without these, the scorer would learn that every short clip matches.
        """
        footage, trials = self._footage, []
        present = list(filter(is_present, footage.examples))
        for example in self._progress.each("Proposing elsewhere", present):
            other = present[self._generator.integers(len(present))]
            if scene_of(other) != scene_of(example):
                edited, _ = variant(footage.video(other), true_windows(other), self._generator)
                asked = replace(other, query=example.query)
                trials.append(self._trial(asked, edited, as_spans([])))
        return trials

    def _rivals(self, example: Example) -> tuple[Trial, ...]:
        """Leaves out videos that match better than the query's own, as they may hold an answer."""
        video_of, query = self._footage.video, self._footage.query(example).embedding

        def best_frame(other: Example) -> float:
            return float((video_of(other).embeddings @ query).max())

        def best_crop(other: Example) -> float:
            crops = video_of(other).regions.embeddings
            return float((crops @ query).max()) if len(crops) else -math.inf

        own = max(best_frame(example), best_crop(example))
        others = [
            other
            for other in self._of_each_video
            if scene_of(other) != scene_of(example)
            and max(best_frame(other), best_crop(other)) < own
        ]
        others.sort(key=best_frame, reverse=True)
        by_frame, rest = others[:_RIVALS_BY_FRAME], others[_RIVALS_BY_FRAME:]
        by_crop = sorted(rest, key=best_crop, reverse=True)[:_RIVALS_BY_CROP]
        return tuple(
            self._trial(replace(other, query=example.query), video_of(other), as_spans([]))
            for other in (*by_frame, *by_crop)
        )

    def _trial(self, example: Example, video: VideoFeatures, moments: Floats) -> Trial:
        ((spans, evidence, *_),) = self._proposer([video], [self._footage.query(example)])
        ious = pairwise_iou(spans, moments).max(axis=1, initial=0)
        return Trial(example, spans, evidence, ious)
