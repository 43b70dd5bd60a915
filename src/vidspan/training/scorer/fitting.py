"""Fits a scorer's placer and its judge to trials."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from vidspan.core.spans import RIGHT_IOU, Floats
from vidspan.models.auto.perceptron import Evidence
from vidspan.models.auto.scorer import Placer, Scorer, longest
from vidspan.training.scorer.perceptrons import Lesson, Regimen, fit_perceptron
from vidspan.training.scorer.trials import Trial
from vidspan.training.settings import ScorerSettings

# Cross-validation chose these. `docs/internals/auto.md` has the comparisons.
_HOPELESS = 0.02  # a query whose expected IoU is far below this is given up on, as if mislabelled
_THROUGHOUT_IOU = 0.7  # of a whole video with its true moment
_MOMENTS_JUDGED = 4  # of each trial
_LATER_WEIGHT = 0.5  # of those after the first
_PRESENCE_CREDIT = 0.6  # for a first moment that is wrong, in a video that has a right one
_OF_PLACES_ALONE = ("network",)  # evidence that misleads the judge
_PLACING = Regimen(batch=32, dropout=0.3, weight_decay=0.5)
JUDGING = Regimen(batch=64, dropout=0.15, weight_decay=0.3)
# The judge reads how well a moment matches from one name alone. Given the others as well, it learns
# that at a still camera a weak match is the likelier one.
_LEVEL = "similarity.max"
_OTHER_LEVELS = (
    "similarity.mean",
    *(f"contrast.{name}" for name in ("mean", "max", "best", "average")),
    *(f"camera.{name}" for name in ("mean", "max", "best")),
)

Weighted = tuple[Trial, float]


def fit_scorer(
    labelled: Sequence[Trial],
    weak: Sequence[Trial],
    derived: Sequence[Weighted],
    settings: ScorerSettings,
) -> Scorer:
    """Returns it without a calibration."""
    weighted = [
        *((trial, 1.0) for trial in labelled),
        *((trial, settings.weak) for trial in weak),
        *derived,
    ]
    # Derived trials would teach it to prefer long spans everywhere.
    lessons = [_placing_lesson(trial) for trial in (*labelled, *weak) if trial.ious.any()]
    parts = fit_perceptron(lessons, _PLACING, settings, without=settings.without)

    lessons = [_whole_lesson(trial, weight) for trial, weight in weighted if trial.ious.any()]
    whole = fit_perceptron(lessons, JUDGING, settings, without=settings.without)
    placer = Placer(parts=parts, whole=whole)

    lessons = [_judging_lesson(placer, trial, weight) for trial, weight in weighted]
    pairs = zip(labelled, lessons[: len(labelled)], strict=True)
    lessons += [_library_lesson(placer, trial, own) for trial, own in pairs if trial.rivals]
    without = (*settings.without, *_OF_PLACES_ALONE, *_OTHER_LEVELS)
    judge = fit_perceptron(lessons, JUDGING._replace(direct=(_LEVEL,)), settings, without=without)
    return Scorer(placer=placer, judge=judge, calibration=np.array([1.0, 0.0]), threshold=0.0)


def _placing_lesson(trial: Trial) -> Lesson:
    targets = trial.ious * (trial.ious >= RIGHT_IOU)
    return Lesson(evidence=trial.evidence, targets=targets, loss=placing_loss)


def _whole_lesson(trial: Trial, weight: float) -> Lesson:
    video = longest(trial.spans, trial.evidence)
    targets = (trial.ious[video.numbers] >= _THROUGHOUT_IOU).astype(float)
    return Lesson(evidence=video.evidence, targets=targets, loss=judging_loss, weight=weight)


def _judging_lesson(placer: Placer, trial: Trial, weight: float) -> Lesson:
    placed, first = placer(trial.spans, trial.evidence), slice(_MOMENTS_JUDGED)
    targets: Floats = trial.are_right(placed.numbers[first]).astype(float)
    if trial.ious.any():
        targets[0] = max(targets[0], _PRESENCE_CREDIT)
    evidence = {name: values[first] for name, values in placed.evidence.items()}
    return Lesson(evidence=evidence, targets=targets, loss=judging_loss, weight=weight)


def _library_lesson(placer: Placer, trial: Trial, own: Lesson) -> Lesson:
    """The first moment of the trial's `own` lesson, and then that of each rival."""
    rivals = [placer(rival.spans, rival.evidence).evidence for rival in trial.rivals]
    return Lesson(
        evidence=_firsts([own.evidence, *rivals]),
        targets=np.append(own.targets[0], np.zeros(len(rivals))),
        loss=_ranking_loss,
    )


def _firsts(each: Sequence[Evidence]) -> Evidence:
    names = dict.fromkeys(name for evidence in each for name in evidence)
    return {
        name: np.array([evidence[name][0] if name in evidence else np.nan for evidence in each])
        for name in names
    }


def placing_loss(logits: Tensor, ious: Tensor) -> Tensor:
    """Any one right proposal may take all the probability, as only the best is listed."""
    expected = (logits.softmax(dim=1) * ious).sum(dim=1)
    return -torch.log(expected + _HOPELESS)


def judging_loss(logits: Tensor, targets: Tensor) -> Tensor:
    each = binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return each[:, 0] + _LATER_WEIGHT * each[:, 1:].sum(dim=1)


def _ranking_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Only their order counts, so that a broad query, which many videos match, is not refused."""
    return -targets[:, 0] * logits.log_softmax(dim=1)[:, 0]
