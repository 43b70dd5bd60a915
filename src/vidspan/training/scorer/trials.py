"""Each labelled query's proposals, with their evidence and how right each is."""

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

_LOOKALIKES = 5  # of the other videos, among which a query's wrong one is drawn


@dataclass(frozen=True, eq=False)
class Trial:
    example: Example
    spans: Floats
    evidence: dict[str, Floats]
    ious: Floats  # of each span, with its nearest true moment


def scene_of(example: Example) -> str:
    return example.scene or example.video


class Trials:
    """Makes the trials of some footage's examples."""

    def __init__(self, footage: Footage, proposer: Proposer, seed: int, progress: Progress) -> None:
        self._footage, self._proposer, self._progress = footage, proposer, progress
        self._generator = np.random.default_rng(seed)

    def as_labelled(self) -> list[Trial]:
        return [
            self._trial(example, self._footage.video(example), true_windows(example))
            for example in self._progress.each("Proposing", self._footage.examples)
        ]

    def edited(self) -> list[Trial]:
        """Asks each query of a `variant` of its video."""
        trials = []
        for example in self._progress.each("Proposing in variants", self._footage.examples):
            edited = variant(self._footage.video(example), true_windows(example), self._generator)
            trials.append(self._trial(example, *edited))
        return trials

    def elsewhere(self) -> list[Trial]:
        """Asks each query of a similar video of another scene, where it is taken to have no answer.

        This teaches what a library needs: scores that compare between videos. It is also asked of
        a variant of any other video, or the scorer would learn that every short clip matches.
        """
        footage, trials = self._footage, []
        videos = list({example.video: example for example in footage.examples}.values())
        present = list(filter(is_present, footage.examples))
        for example in self._progress.each("Proposing elsewhere", present):
            query = footage.query(example).embedding
            others = [video for video in videos if scene_of(video) != scene_of(example)]
            others.sort(key=lambda video: -(footage.video(video).embeddings @ query).max())
            other = others[self._generator.integers(min(len(others), _LOOKALIKES))]
            asked = replace(other, query=example.query)
            trials.append(self._trial(asked, footage.video(other), as_spans([])))

            other = present[self._generator.integers(len(present))]
            if scene_of(other) != scene_of(example):
                edited, _ = variant(footage.video(other), true_windows(other), self._generator)
                asked = replace(other, query=example.query)
                trials.append(self._trial(asked, edited, as_spans([])))
        return trials

    def _trial(self, example: Example, video: VideoFeatures, moments: Floats) -> Trial:
        ((spans, evidence, *_),) = self._proposer([video], [self._footage.query(example)])
        ious = pairwise_iou(spans, moments).max(axis=1, initial=0)
        return Trial(example, spans, evidence, ious)
