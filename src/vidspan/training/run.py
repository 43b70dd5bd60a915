"""Runs a recipe: trains one model, or one for each category, and scores the result."""

import re
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.files import read_versioned, write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.datasets.predictions import format_predictions, read_predictions
from vidspan.metrics.evaluation import report
from vidspan.metrics.scoring import Scores, protocol_of, score
from vidspan.models.checkpoints.config import CONFIG, write_config
from vidspan.models.loading import default_for
from vidspan.training import run_folder
from vidspan.training.data.base import TrainingData
from vidspan.training.data.raw_video import VideoData
from vidspan.training.data.splits import filter_splits
from vidspan.training.finetuning import finish
from vidspan.training.loop.fit import fit
from vidspan.training.loop.initial_weights import initial_model
from vidspan.training.recipe import Recipe
from vidspan.training.reporting.comparison import against_default
from vidspan.training.reporting.predictions import HEADLINES, best_of_blind_guesses, predict


@dataclass(frozen=True)
class _Part:
    """One model of a run."""

    category: str
    folder: Path
    data: TrainingData


def run(
    recipe: Recipe, data: TrainingData, folder: Path, progress: Progress, *, resume: bool
) -> None:
    parts = _parts(data, folder)
    _check(recipe, parts)
    with run_folder.claim(folder, recipe, progress, resume=resume):
        if (folder / run_folder.METRICS).exists():
            return
        for part in progress.each("Categories", parts):
            if not (part.folder / CONFIG).exists():
                fit(recipe, part.data, part.folder, part.category, progress)
        comparison = finish(recipe, data, folder, progress) if isinstance(data, VideoData) else None
        if run_folder.is_first_process():
            if data.is_per_category:
                _merge_parts(recipe, data, parts, folder)
            metrics = _metrics(recipe, data, parts, folder)
            if comparison:
                metrics["against_default"] = comparison
            write_versioned(folder / run_folder.METRICS, run_folder.FORMAT_VERSION, metrics)


def read_scores(folder: Path, data: TrainingData, split: str, epoch: str) -> Scores:
    examples = data.splits[split]
    return score(read_predictions(run_folder.predictions(folder, split, epoch), examples), examples)


def _parts(data: TrainingData, folder: Path) -> list[_Part]:
    if not data.is_per_category:
        return [_Part("", folder, data)]
    categories = sorted({example.category for split in data.splits.values() for example in split})
    if "" in categories:
        raise VidspanError('data.per_category needs a category ("domain") for every query.')
    parts = []
    for number, category in enumerate(categories, 1):
        # Numbered, as two categories may differ only in what a file's name cannot hold.
        name = f"{number:02}-" + re.sub(r"\W+", "_", category)[:40]
        splits = filter_splits(data.splits, lambda e, c=category: e.category == c)  # type: ignore[misc]
        parts.append(_Part(category, folder / name, replace(data, splits=splits)))
    return parts


def _check(recipe: Recipe, parts: list[_Part]) -> None:
    """Rejects invalid settings before the folder is created."""
    settings = recipe.train
    if settings.choose_epoch not in ("last", *parts[0].data.splits):
        raise VidspanError(
            f"train.choose_epoch is {settings.choose_epoch}, but this run has no such split. "
            "data.hold_out=5 sets videos aside for validation, and scores no test split."
        )
    if settings.time_warp and recipe.cues:
        raise VidspanError("train.time_warp is for a benchmark's features. Try data.remix.")
    if settings.batch_size % (devices := settings.devices * settings.machines):
        raise VidspanError(f"train.batch_size must be a multiple of the {devices} devices.")
    for part in parts if settings.start_from else ():
        initial_model(recipe, part.data, part.category)


def scored(recipe: Recipe, data: TrainingData) -> list[tuple[str, str]]:
    """Each split and epoch for which a run has predictions."""
    epochs = ["last"] if recipe.train.choose_epoch == "last" else ["last", "chosen"]
    return [(split, epoch) for split in data.splits if split != "train" for epoch in epochs]


def _merge_parts(recipe: Recipe, data: TrainingData, parts: list[_Part], folder: Path) -> None:
    for split, epoch in scored(recipe, data):
        path = partial(run_folder.predictions, split=split, epoch=epoch)
        read = (read_predictions(path(part.folder), part.data.splits[split]) for part in parts)
        write_atomically(path(folder), format_predictions(list(chain(*read))))
    write_config(folder, {"categories": {part.category: part.folder.name for part in parts}})


def _metrics(
    recipe: Recipe, data: TrainingData, parts: list[_Part], folder: Path
) -> dict[str, Any]:
    metrics: dict[str, Any] = {"last": {}}
    for split, epoch in scored(recipe, data):
        scores = read_scores(folder, data, split, epoch)
        metrics.setdefault(epoch, {})[split] = report(scores).to_json()
        if data.encoders and not isinstance(data, VideoData):  # the epoch that was kept comes last
            name, default = default_for(data.encoders.image)
            base = score(predict(default, data, scores.examples), scores.examples)
            metrics["against_default"] = against_default(scores, base, name)
    if (split := recipe.train.choose_epoch) != "last":
        metric = HEADLINES[protocol_of(data.splits[split])][0]
        epochs, baselines = {}, []
        for part in parts:
            history = read_versioned(part.folder / run_folder.HISTORY, run_folder.FORMAT_VERSION)
            epochs[part.category or "all"] = history["kept_epoch"]
            tries = sum(f"{split}/{metric}" in record for record in history["epochs"])
            last = read_scores(part.folder, part.data, split, "last")
            baselines.append(best_of_blind_guesses(last, tries))
        blind = round(float(np.mean(baselines)), 2)
        metrics["choice"] = {"on": split, "by": metric, "epochs": epochs, "blind": blind}
    return metrics
