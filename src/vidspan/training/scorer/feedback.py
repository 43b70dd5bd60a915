"""Fits what verdicts count for, by playing a user who gives a few for each labelled query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import logit
from vidspan.core.progress import Progress
from vidspan.core.spans import RIGHT_IOU, Floats, as_spans, pairwise_iou
from vidspan.core.verdicts import Judged
from vidspan.datasets.example import Example
from vidspan.metrics.answers import greedy_hits
from vidspan.models.auto.feedback.examples import Examples
from vidspan.models.auto.feedback.proposals import FIRST_LEAD, Proposals, moment_count, propose
from vidspan.models.auto.feedback.ranking import Feedback
from vidspan.models.grounder import Grounder, Grounding
from vidspan.training.data.base import is_present, scene_of, true_windows
from vidspan.training.data.footage import Footage
from vidspan.training.scorer.fitting import placing_loss
from vidspan.training.scorer.perceptrons import PADDING, Lesson, Regimen, fit_perceptron
from vidspan.training.settings import ScorerSettings

_MAX_VERDICTS = 3
_OTHER_FILE = 0.5  # of marked examples are passed off as another file's, of the same camera
_FULL_IOU = 0.6  # from which a proposal is as good as any
_REGIMEN = Regimen(batch=32, dropout=0.15, weight_decay=0.3, direct=(FIRST_LEAD,))
_JUDGING_WEIGHT = 5.0
_MOMENTS_CALIBRATED = 5


@dataclass(frozen=True, eq=False)
class Round:
    """One search after some verdicts."""

    scene: str  # of the video that is searched
    kind: str
    proposals: Proposals
    unfound: Floats  # the true moments that no verdict has accepted


class _Teaching(NamedTuple):
    video: VideoFeatures
    judged: Judged


def judged_in_order(listed: Floats, truth: Floats) -> Judged:
    """A user's verdicts on these results. What is right is accepted with its true ends."""
    overlaps = pairwise_iou(listed, truth)
    is_right = overlaps.max(axis=1, initial=0) >= RIGHT_IOU
    taken = np.unique(overlaps[is_right].argmax(axis=1)) if is_right.any() else np.zeros(0, int)
    return Judged(accepted=truth[taken], rejected=listed[~is_right])


def unfound(truth: Floats, judged: Judged) -> Floats:
    return as_spans(truth[pairwise_iou(truth, judged.accepted).max(axis=1, initial=0) < 1])


class User:
    """Judges results, marks examples for a sentence of its own, and searches other footage too."""

    def __init__(
        self, footage: Footage, model_for: Callable[[Example], Grounder], seed: int
    ) -> None:
        """`model_for` gives a model that was not fitted on an example's scene."""
        self._footage, self._model_for = footage, model_for
        self._generator = np.random.default_rng(seed)
        self._present = list(filter(is_present, footage.examples))
        self._sentences = np.array([footage.query(one).embedding for one in self._present])
        self._scenes = np.array(list(map(scene_of, self._present)))

    def rounds(self, progress: Progress) -> Iterator[Round]:
        for example in progress.each("Giving verdicts", self._footage.examples):
            query, truth = self._footage.query(example), true_windows(example)
            first = self._ground(example, query)
            own = self._judge(example, first)
            yield self._round("results", example, query, first, own, own.judged)
            nearest = self._of_another_scene(example, like=query.embedding)
            foreign = self._judge(nearest, self._ground(nearest, self._footage.query(nearest)))
            yield self._round("judged elsewhere", example, query, first, foreign, Judged())
            if len(truth) > 1:
                yield from self._recurring(example, query, first)

    def _recurring(
        self, example: Example, query: QueryFeatures, first: Grounding
    ) -> Iterator[Round]:
        """Verdicts help most where there are other occurrences, so such queries count for more."""
        own = self._judge(example, first)
        yield self._round("results", example, query, first, own, own.judged)
        own = self._mark(example)
        yield self._round("marked", example, query, first, own, own.judged)

        # To the encoder, a name of the user's own is as good as a sentence about something else.
        name, own = self._footage.query(self._of_another_scene(example)), self._mark(example)
        yield self._round("named", example, name, self._ground(example, name), own, own.judged)
        elsewhere = replace(self._of_another_scene(example), windows=as_spans([]))
        first = self._ground(elsewhere, name)
        yield self._round("named elsewhere", elsewhere, name, first, own, Judged())

    def _ground(self, example: Example, query: QueryFeatures) -> Grounding:
        video = self._footage.video(example)
        return self._model_for(example).ground(video, query, moment_count(video))

    def _judge(self, example: Example, first: Grounding) -> _Teaching:
        listed = first.spans[: self._generator.integers(1, _MAX_VERDICTS + 1)]
        judged = judged_in_order(listed, true_windows(example))
        return _Teaching(self._footage.video(example), judged)

    def _mark(self, example: Example) -> _Teaching:
        truth = self._generator.permutation(true_windows(example))
        count = self._generator.integers(1, min(len(truth), _MAX_VERDICTS + 1))
        return _Teaching(self._footage.video(example), Judged(accepted=truth[:count]))

    def _of_another_scene(self, example: Example, like: Floats | None = None) -> Example:
        """The one whose sentence is most `like` an embedding, or any."""
        count = len(self._present)
        fits = self._generator.random(count) if like is None else self._sentences @ like
        return self._present[np.where(self._scenes == scene_of(example), -1, fits).argmax()]

    def _round(
        self,
        kind: str,
        example: Example,
        query: QueryFeatures,
        first: Grounding,
        teaching: _Teaching,
        judged: Judged,
    ) -> Round:
        """`judged` is what the verdicts say of the example's own video."""
        video, threshold = self._footage.video(example), self._model_for(example).min_score
        proposals = propose(video, query, first, threshold, Examples.of([teaching]), judged)
        if kind != "results" and self._generator.random() < _OTHER_FILE:
            evidence = {n: v for n, v in proposals.evidence.items() if not n.startswith("judged.")}
            proposals = proposals._replace(evidence=evidence)
        return Round(scene_of(example), kind, proposals, unfound(true_windows(example), judged))


def fit_feedback(
    rounds: Sequence[Round], fold_of: dict[str, int], threshold: float, settings: ScorerSettings
) -> list[Feedback]:
    """Returns one for each fold, and one for all scenes."""
    rounds = [one for one in rounds if len(one.proposals.spans)]
    lessons = [(fold_of[one.scene], _lesson(one)) for one in rounds]
    fitted = [
        Feedback(
            fit_perceptron([one for own, one in lessons if own != fold], _REGIMEN, settings, ()),
            calibration=np.array([1.0, 0.0]),
            threshold=threshold,
        )
        for fold in [*range(settings.folds), None]
    ]
    logits, is_right = list[float](), list[bool]()
    for one in rounds:
        numbers, scores = fitted[fold_of[one.scene]].moments(one.proposals)
        listed = one.proposals.spans[numbers[:_MOMENTS_CALIBRATED]]
        hits = greedy_hits(pairwise_iou(listed, one.unfound)[None], np.array([RIGHT_IOU]))
        logits.extend(logit(scores[:_MOMENTS_CALIBRATED]))
        is_right.extend(hits.ravel())
    regression = LogisticRegression().fit(np.array(logits)[:, None], is_right)
    calibration = np.array([regression.coef_.item(), regression.intercept_.item()])
    return [replace(one, calibration=calibration) for one in fitted]


def _lesson(one: Round) -> Lesson:
    ious = pairwise_iou(one.proposals.spans, one.unfound).max(axis=1, initial=0)
    targets = (ious >= RIGHT_IOU) * (ious / _FULL_IOU).clip(max=1)
    return Lesson(evidence=one.proposals.evidence, targets=targets, loss=_loss)


def _loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Each proposal is judged, and the best of a video should be a right one."""
    each = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    mean = each.sum(dim=1) / (logits > PADDING).sum(dim=1)
    return _JUDGING_WEIGHT * mean + targets.any(dim=1) * placing_loss(logits, targets) / 2
