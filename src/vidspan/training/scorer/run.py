"""Runs a scorer's recipe. The run's folder is a model, and so is each fold's folder within it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_versioned
from vidspan.core.progress import Progress
from vidspan.library.extraction import annotated
from vidspan.library.extraction.extractor import Extractor
from vidspan.metrics.search_metrics import RIGHT_IOU
from vidspan.metrics.search_report import score_search
from vidspan.models.auto.checkpoint import load_auto, proposing_network, save_auto
from vidspan.models.auto.grounder import AutoGrounder, Proposer
from vidspan.models.auto.scorer import SentenceReader
from vidspan.models.checkpoints import config
from vidspan.models.loading import load_for_raw_video
from vidspan.training import run_folder
from vidspan.training.data.base import is_present
from vidspan.training.data.footage import Footage, read_labels
from vidspan.training.data.splits import read_labelled
from vidspan.training.recipe import ScorerRecipe
from vidspan.training.scorer.calibration import fit_calibration, fit_threshold, predictions_of
from vidspan.training.scorer.fitting import Weighted, fit_scorer
from vidspan.training.scorer.sentences import fit_reader
from vidspan.training.scorer.trials import Trial, Trials, scene_of
from vidspan.training.settings import ScorerSettings

FOLDS = "folds.json"


def run_scorer(recipe: ScorerRecipe, out: Path, progress: Progress) -> dict[str, Any]:
    settings, data = recipe.scorer, recipe.data
    if run_folder.has_content(out):
        raise VidspanError(f"{out}: this folder is not empty. Give another --out.")
    _, encoders = load_for_raw_video(config.DEFAULT_MODEL, data.encoder)  # which checks the encoder
    examples = [e for e in read_labels(data, progress) if e.windows is not None][: data.limit]
    if (count := len({scene_of(e) for e in examples if is_present(e)})) < settings.folds:
        raise VidspanError(
            f"{count} scenes or videos have labelled moments, and {settings.folds} folds need as "
            "many. Add videos, or keep the default scorer."
        )
    extractor, folder = Extractor(encoders, data.quality, progress), data.videos or data.features
    proposer = Proposer(proposing_network(), _sentence_reader(settings, extractor))
    cases = annotated.cases(
        examples, Path(folder) if folder else None, extractor, is_video=not data.features
    )
    maker = Trials(Footage(encoders, cases), proposer, settings.seed, progress)
    trials = maker.as_labelled()
    weighted = [(trial, 1.0) for trial in trials]
    for make, weight in ((maker.edited, settings.variants), (maker.elsewhere, settings.elsewhere)):
        if weight:
            weighted += [(trial, weight) for trial in make()]

    fold_of = _folds(trials, settings)
    scorers = []
    for fold in progress.each("Fitting", [*range(settings.folds), None]):
        scenes = {scene for scene, own in fold_of.items() if own != fold}
        scorers.append(fit_scorer(_within(scenes, weighted, trials), settings))
    logits = [scorers[fold_of[scene_of(t.example)]].logits(t.evidence) for t in trials]
    calibration = fit_calibration(trials, logits)
    predictions = predictions_of(trials, logits, calibration)
    threshold = fit_threshold(trials, predictions, data.answered)

    report = score_search([t.example for t in trials], predictions, min_score=threshold)
    best_ious = np.array([trial.ious.max() for trial in trials if is_present(trial.example)])
    metrics = {
        "out_of_fold": report.to_json(),
        "best_proposal": {
            "mIoU": round(100 * best_ious.mean(), 1),
            "right": round(100 * np.mean(best_ious >= RIGHT_IOU), 1),
        },
    }
    recipe.save(out / run_folder.RECIPE)
    write_versioned(out / run_folder.METRICS, run_folder.FORMAT_VERSION, metrics)
    write_versioned(out / FOLDS, run_folder.FORMAT_VERSION, {"scenes": fold_of})
    # The run's own model comes last: with it, the run counts as finished.
    folders = [*(out / f"fold-{fold}" for fold in range(settings.folds)), out]
    for target, scorer in zip(folders, scorers, strict=True):
        calibrated = replace(scorer, calibration=calibration, threshold=threshold)
        save_auto(target, AutoGrounder(proposer, calibrated))
    return metrics


def _sentence_reader(settings: ScorerSettings, extractor: Extractor) -> SentenceReader:
    if not settings.sentences:
        return load_auto(config.shipped_folder(config.DEFAULT_MODEL)).proposer.reader
    annotations = (e for path in settings.sentences for e in read_labelled(Path(path)))
    return fit_reader(list(filter(is_present, annotations)), extractor.queries)


def _folds(trials: Sequence[Trial], settings: ScorerSettings) -> dict[str, int]:
    """Deals the scenes out in a random order."""
    scenes = sorted({scene_of(trial.example) for trial in trials})
    order = np.random.default_rng(settings.seed).permutation(len(scenes)).tolist()
    return {scene: place % settings.folds for scene, place in zip(scenes, order, strict=True)}


def _within(
    scenes: set[str], weighted: Sequence[Weighted], trials: Sequence[Trial]
) -> list[Weighted]:
    """Those whose video and whose sentence are both of these scenes."""
    sentences = {trial.example.query for trial in trials if scene_of(trial.example) in scenes}
    return [
        (trial, weight)
        for trial, weight in weighted
        if scene_of(trial.example) in scenes and trial.example.query in sentences
    ]
