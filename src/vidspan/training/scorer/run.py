"""Runs a scorer's recipe. The run's folder is a model, and so is each fold's folder within it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.files import VIDEO_SUFFIXES, write_versioned
from vidspan.core.progress import Progress
from vidspan.core.spans import RIGHT_IOU
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import Prediction
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.choice import choose_verifier
from vidspan.library.extraction import annotated
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.files.folders import locate
from vidspan.metrics.search_report import score_search
from vidspan.models.auto.checkpoint import save_auto, shipped_auto
from vidspan.models.auto.grounder import AutoGrounder, Proposer
from vidspan.models.auto.reading import SentenceReader
from vidspan.models.loading import load_for_raw_video
from vidspan.training import run_folder
from vidspan.training.data.base import is_present, scene_of
from vidspan.training.data.footage import Footage, read_labels
from vidspan.training.data.splits import read_labelled
from vidspan.training.recipe import ScorerRecipe
from vidspan.training.scorer.calibration import fit_calibration, fit_threshold, prediction_of
from vidspan.training.scorer.exclusions import exclusion_lessons, fit_excluders
from vidspan.training.scorer.feedback import User, fit_feedback
from vidspan.training.scorer.fitting import Weighted, fit_scorer
from vidspan.training.scorer.networks import fold_networks
from vidspan.training.scorer.reviews import checks_of, fit_review
from vidspan.training.scorer.sentences import fit_reader
from vidspan.training.scorer.trials import Trial, Trials
from vidspan.training.settings import ScorerSettings

FOLDS = "folds.json"
_WEAK = "weak-"  # the start of such a label's qid


def run_scorer(recipe: ScorerRecipe, out: Path, progress: Progress) -> dict[str, Any]:
    settings, data = recipe.scorer, recipe.data
    if run_folder.has_content(out):
        raise VidspanError(f"{out}: this folder is not empty. Give another --out.")
    _, encoders = load_for_raw_video(settings.network, data.encoder)  # which checks the encoder
    examples, asker = _read_examples(recipe, progress), _asker(recipe)
    extractor, given = Extractor(encoders, data.quality, progress), data.videos or data.features
    folder = Path(given) if given else None
    cases = annotated.cases(examples, folder, extractor, is_video=not data.features)
    footage = Footage(encoders, cases)
    fold_of = _folds(footage.examples, settings)

    # Each list below has one for each fold, and then one for all scenes. That of the run's own
    # folder comes last, as with its model the run counts as finished.
    folders = [*(out / f"fold-{fold}" for fold in range(settings.folds)), out]
    scenes_held_out = {
        target: {scene for scene, own in fold_of.items() if own == fold}
        for fold, target in enumerate(folders[:-1])
    }
    reader = _sentence_reader(settings, extractor)
    networks = fold_networks(settings.network, scenes_held_out, progress)
    proposers = [Proposer(network, reader) for network in networks]
    by_scene = {scene: proposers[fold] for scene, fold in fold_of.items()}
    trials, weak, derived = _make_trials(footage, by_scene, settings, progress)

    scorers = []
    for fold in progress.each("Fitting", [*range(settings.folds), None]):
        scenes = {scene for scene, own in fold_of.items() if own != fold}
        own, own_derived = _within(scenes, trials, derived)
        own_weak = [trial for trial in weak if scene_of(trial.example) in scenes]
        scorers.append(fit_scorer(own, own_weak, own_derived, settings))
    held_out = [fold_of[scene_of(trial.example)] for trial in trials]
    calibration = fit_calibration(trials, [scorers[fold] for fold in held_out])
    scorers = [replace(scorer, calibration=calibration) for scorer in scorers]
    predictions = list(map(prediction_of, trials, (scorers[fold] for fold in held_out)))
    threshold = fit_threshold(trials, predictions, data.answered)
    metrics = _metrics(trials, predictions, threshold)

    if settings.exclusions:
        lessons = exclusion_lessons(
            [*trials, *weak], footage, proposers[-1], settings.seed, progress
        )
        by_fold = [(fold_of[scene], lesson) for scene, lesson in lessons]
        excluders, metrics["exclusions"] = fit_excluders(by_fold, settings)
    else:
        excluders = [shipped_auto().excluder] * len(folders)
    shipped = shipped_auto()
    models = [
        AutoGrounder(
            proposer=proposer,
            scorer=replace(scorer, threshold=threshold),
            review=shipped.review,
            excluder=excluder,
            feedback=shipped.feedback,
        )
        for proposer, scorer, excluder in zip(proposers, scorers, excluders, strict=True)
    ]
    if settings.feedback:
        user = User(footage, lambda example: models[fold_of[scene_of(example)]], settings.seed)
        fitted = fit_feedback(list(user.rounds(progress)), fold_of, threshold, settings)
        for model, feedback in zip(models, fitted, strict=True):
            model.feedback = feedback
    if asker:
        files = locate((example.video for example in examples), folder, VIDEO_SUFFIXES)
        reviewed, pages = [*zip(trials, held_out, strict=True)][: settings.reviewed], []
        for trial, fold in progress.each("Asking the verifier", reviewed):
            case = trial.example, footage.video(trial.example), footage.query(trial.example)
            checks = checks_of(case, files[trial.example.video], models[fold], asker, progress)
            pages.append((fold, list(checks)))
        for number, model in enumerate(models):
            model.review = fit_review([page for fold, page in pages if fold != number])

    recipe.save(out / run_folder.RECIPE)
    write_versioned(out / run_folder.METRICS, run_folder.FORMAT_VERSION, metrics)
    write_versioned(out / FOLDS, run_folder.FORMAT_VERSION, {"scenes": fold_of})
    for target, model in zip(folders, models, strict=True):
        save_auto(target, model)
    return metrics


def _read_examples(recipe: ScorerRecipe, progress: Progress) -> list[Example]:
    """The labels, and after them the weak ones."""
    settings, data = recipe.scorer, recipe.data
    examples = [e for e in read_labels(data, progress) if e.windows is not None][: data.limit]
    if (count := len({scene_of(e) for e in examples if is_present(e)})) < settings.folds:
        raise VidspanError(
            f"{count} scenes or videos have labelled moments, and {settings.folds} folds need as "
            "many. Add videos, or keep the default scorer."
        )
    weak = read_labels(data.model_copy(update={"labels": settings.weak_labels}), progress)
    return examples + [replace(e, qid=f"{_WEAK}{e.qid}") for e in weak if e.windows is not None]


def _make_trials(
    footage: Footage, proposers: dict[str, Proposer], settings: ScorerSettings, progress: Progress
) -> tuple[list[Trial], list[Trial], list[Weighted]]:
    """Those of the labels, those of the weak labels, and those derived from the former."""
    weak = [example for example in footage.examples if str(example.qid).startswith(_WEAK)]
    trusted = [example for example in footage.examples if not str(example.qid).startswith(_WEAK)]
    weak_trials = Trials(footage, weak, proposers, settings.seed, progress).without_rivals()
    maker = Trials(footage, trusted, proposers, settings.seed, progress)
    trials, derived = maker.as_labelled(), list[Weighted]()
    for make, weight in ((maker.edited, settings.variants), (maker.elsewhere, settings.elsewhere)):
        if weight:
            derived += [(trial, weight) for trial in make()]
    return trials, weak_trials, derived


def _metrics(
    trials: list[Trial], predictions: list[Prediction], threshold: float
) -> dict[str, Any]:
    report = score_search([trial.example for trial in trials], predictions, min_score=threshold)
    best_ious = np.array([trial.ious.max() for trial in trials if is_present(trial.example)])
    return {
        "out_of_fold": report.to_json(),
        "best_proposal": {
            "mIoU": round(100 * best_ious.mean(), 1),
            "right": round(100 * np.mean(best_ious >= RIGHT_IOU), 1),
        },
    }


def _asker(recipe: ScorerRecipe) -> Asker | None:
    settings = recipe.scorer
    if not settings.reviewed:
        return None
    if recipe.data.features:
        raise VidspanError("scorer.reviewed needs frames. Give data.videos, not data.features.")
    return choose_verifier(settings.verify, settings.verify_model)


def _sentence_reader(settings: ScorerSettings, extractor: Extractor) -> SentenceReader:
    if not settings.sentences:
        return shipped_auto().proposer.reader
    annotations = (e for path in settings.sentences for e in read_labelled(Path(path)))
    return fit_reader(list(filter(is_present, annotations)), extractor.queries)


def _folds(examples: Sequence[Example], settings: ScorerSettings) -> dict[str, int]:
    """Deals the scenes out in a random order."""
    scenes = sorted(set(map(scene_of, examples)))
    order = np.random.default_rng(settings.seed).permutation(len(scenes)).tolist()
    return {scene: place % settings.folds for scene, place in zip(scenes, order, strict=True)}


def _within(
    scenes: set[str], labelled: Sequence[Trial], derived: Sequence[Weighted]
) -> tuple[list[Trial], list[Weighted]]:
    """Those whose video and whose sentence are both of these scenes."""

    def is_within(trial: Trial) -> bool:
        return scene_of(trial.example) in scenes

    own = [
        replace(trial, rivals=tuple(filter(is_within, trial.rivals)))
        for trial in filter(is_within, labelled)
    ]
    sentences = {trial.example.query for trial in own}
    return own, [
        (trial, weight)
        for trial, weight in derived
        if is_within(trial) and trial.example.query in sentences
    ]
