"""One run of a recipe: one model, or one for each category, and their scores."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.files import read_versioned, write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.datasets.predictions import format_predictions, read_predictions
from vidspan.metrics.evaluation import report
from vidspan.metrics.scoring import Scores, protocol_of, score
from vidspan.models.config import CONFIG, save_categories
from vidspan.training import folders
from vidspan.training.answers import HEADLINES, best_of_blind_guesses
from vidspan.training.comparing import against_default
from vidspan.training.data import Data, make_batcher
from vidspan.training.fitting import fit
from vidspan.training.footage import Footage
from vidspan.training.recipe import Recipe
from vidspan.training.splits import only
from vidspan.training.starting import first_weights


@dataclass(frozen=True)
class _Part:
    """One model of a run."""

    category: str
    folder: Path
    data: Data


def run(recipe: Recipe, data: Data, folder: Path, progress: Progress, *, resume: bool) -> None:
    parts = _parts(data, folder)
    _check(recipe, parts)
    with folders.claim(folder, recipe, progress, resume=resume):
        if (folder / folders.METRICS).exists():
            return
        for part in progress.each("Categories", parts):
            if not (part.folder / CONFIG).exists():
                fit(recipe, part.data, part.folder, part.category, progress)
        if folders.is_first_process():
            if data.is_per_category:
                _gather(recipe, data, parts, folder)
            metrics = _metrics(recipe, data, parts, folder)
            write_versioned(folder / folders.METRICS, folders.FORMAT_VERSION, metrics)


def read_scores(folder: Path, data: Data, split: str, epoch: str) -> Scores:
    examples = data.splits[split]
    return score(read_predictions(folders.predictions(folder, split, epoch), examples), examples)


def _parts(data: Data, folder: Path) -> list[_Part]:
    if not data.is_per_category:
        return [_Part("", folder, data)]
    categories = sorted({example.category for split in data.splits.values() for example in split})
    if "" in categories:
        raise VidspanError('data.per_category needs a category ("domain") for every query.')
    parts = []
    for number, category in enumerate(categories, 1):
        # Numbered, as two categories may differ only in what a file's name cannot hold.
        name = f"{number:02}-" + re.sub(r"\W+", "_", category)[:40]
        splits = only(data.splits, lambda example, c=category: example.category == c)  # type: ignore[misc]
        parts.append(_Part(category, folder / name, replace(data, splits=splits)))
    return parts


def _check(recipe: Recipe, parts: list[_Part]) -> None:
    """What can be refused is, before the folder is made."""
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
        first_weights(recipe, part.data, make_batcher(recipe, part.data), part.category)


def scored(recipe: Recipe, data: Data) -> list[tuple[str, str]]:
    """Each split and epoch for which a run has predictions."""
    epochs = ["last"] if recipe.train.choose_epoch == "last" else ["last", "chosen"]
    return [(split, epoch) for split in data.splits if split != "train" for epoch in epochs]


def _gather(recipe: Recipe, data: Data, parts: list[_Part], folder: Path) -> None:
    for split, epoch in scored(recipe, data):
        predictions = [
            prediction
            for part in parts
            for prediction in read_predictions(
                folders.predictions(part.folder, split, epoch), part.data.splits[split]
            )
        ]
        write_atomically(folders.predictions(folder, split, epoch), format_predictions(predictions))
    save_categories(folder, {part.category: part.folder.name for part in parts})


def _metrics(recipe: Recipe, data: Data, parts: list[_Part], folder: Path) -> dict[str, Any]:
    metrics: dict[str, Any] = {"last": {}}
    for split, epoch in scored(recipe, data):
        scores = read_scores(folder, data, split, epoch)
        metrics.setdefault(epoch, {})[split] = report(scores).to_json()
        if isinstance(data.features, Footage):  # the epoch that was kept comes last
            metrics["against_default"] = against_default(scores, data.features)
    if (split := recipe.train.choose_epoch) != "last":
        figure = HEADLINES[protocol_of(data.splits[split])][0]
        epochs, by_luck = {}, []
        for part in parts:
            history = read_versioned(part.folder / folders.HISTORY, folders.FORMAT_VERSION)
            epochs[part.category or "all"] = history["kept_epoch"]
            tries = sum(f"{split}/{figure}" in noted for noted in history["epochs"])
            by_luck.append(
                best_of_blind_guesses(read_scores(part.folder, part.data, split, "last"), tries)
            )
        luck = round(float(np.mean(by_luck)), 2)
        metrics["choice"] = {"on": split, "by": figure, "epochs": epochs, "blind": luck}
    return metrics
