"""Fits the comparison that `--not` makes. Any two queries of one video are an example of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vidspan.core.progress import Progress
from vidspan.core.spans import RIGHT_IOU, as_spans
from vidspan.models.auto.exclusion import exclusion_evidence
from vidspan.models.auto.grounder import Proposer
from vidspan.models.auto.perceptron import Perceptron
from vidspan.models.grounder import NO_TRACK
from vidspan.training.data.base import scene_of, true_windows
from vidspan.training.data.footage import Footage
from vidspan.training.scorer.fitting import JUDGING, judging_loss
from vidspan.training.scorer.perceptrons import Lesson, fit_perceptron
from vidspan.training.scorer.trials import Trial
from vidspan.training.settings import ScorerSettings

_SHOWN, _NOT_SHOWN = 0.5, 0.05  # of a moment, that the other query's moments cover
_MOMENTS, _PAIRS = 6, 2  # of each query; and of each sort, for each moment
_AS_CLIPS = 0.25  # of the moments are cut out, as a short clip has nothing to stand out from
_KEPT = 0.9  # of the moments that do not show what is excluded


def exclusion_lessons(
    trials: Sequence[Trial], footage: Footage, proposer: Proposer, seed: int, progress: Progress
) -> Iterator[tuple[str, Lesson]]:
    """Yields each with its scene. A trial's right proposals are set against its video's others."""
    generator, by_video = np.random.default_rng(seed), defaultdict(list)
    for trial in trials:
        by_video[trial.example.video].append(trial)
    for own in progress.each("Comparing descriptions", list(by_video.values())):
        for trial, best in _right_proposals(own):
            video = footage.video(trial.example)
            spans, tracks = trial.spans[[best]], trial.tracks[[best]]
            others = [other.example for other in own if other.example.query != trial.example.query]
            seconds = [np.diff(true_windows(other).clip(*spans[0])).sum() for other in others]
            covered = np.array(seconds) / np.diff(spans).item()
            if generator.random() < _AS_CLIPS:
                video = video.during(spans[0])
                spans, tracks = as_spans([0, video.duration]), np.array([NO_TRACK])
            wanted = proposer.matches(video, footage.query(trial.example))
            for target, is_sort in ((1.0, covered >= _SHOWN), (0.0, covered <= _NOT_SHOWN)):
                for number in generator.permutation(np.flatnonzero(is_sort))[:_PAIRS]:
                    excluded = proposer.matches(video, footage.query(others[number]))
                    evidence = exclusion_evidence(spans, tracks, wanted, excluded)
                    lesson = Lesson(evidence, targets=np.array([target]), loss=judging_loss)
                    yield scene_of(trial.example), lesson


def _right_proposals(trials: Sequence[Trial]) -> Iterator[tuple[Trial, int]]:
    """The best for each of a query's first true moments. `--not` is for queries that have many."""
    for trial in trials:
        for ious in trial.overlaps.T[:_MOMENTS]:
            if ious.max() >= RIGHT_IOU:
                yield trial, int(ious.argmax())


def fit_excluders(
    lessons: Sequence[tuple[int, Lesson]], settings: ScorerSettings
) -> tuple[list[Perceptron], dict[str, float]]:
    """Returns one for each lesson's fold and one for all, and how they do out of fold."""
    excluders = [
        fit_perceptron([one for own, one in lessons if own != fold], JUDGING, settings, without=())
        for fold in [*range(settings.folds), None]
    ]
    logits = np.array([excluders[fold](lesson.evidence).item() for fold, lesson in lessons])
    is_shown = np.array([lesson.targets.item() > 0 for _, lesson in lessons])
    threshold = np.quantile(logits[~is_shown], _KEPT)
    shifted = [
        replace(one, output=np.append(one.output[:-1], one.output[-1] - threshold))
        for one in excluders
    ]
    removed = np.mean(logits[is_shown] > threshold)
    return shifted, {"removed": round(100 * float(removed), 1), "others_kept": 100 * _KEPT}
