"""Trains a recipe, optionally over several seeds or variations, and compares the runs."""

import re
import shlex
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.progress import SILENT, Progress
from vidspan.metrics.scoring import Scores
from vidspan.training import run_folder
from vidspan.training.data.base import TrainingData
from vidspan.training.data.benchmark import load_benchmark
from vidspan.training.data.raw_video import load_videos
from vidspan.training.loop.slurm import check_slurm_job
from vidspan.training.recipe import Recipe, ablations, load_recipe, load_scorer_recipe
from vidspan.training.reporting.comparison import table_rows
from vidspan.training.run import read_scores, run, scored
from vidspan.training.scorer.run import run_scorer
from vidspan.training.settings import DataSettings, FootageSettings

BASE, TABLE = "base", "study.json"


def train(
    name: str,
    changes: Sequence[str],
    out: Path,
    *,
    seeds: Sequence[int] = (),
    variations: Sequence[str] = (),
    resume: bool = False,
    progress: Progress = SILENT,
) -> dict[str, Any] | None:
    """Returns the run's metrics or the study's table, or None on all ranks but 0."""
    progress = progress if run_folder.is_first_process() else SILENT
    is_study = bool(seeds or variations)
    if for_scorer := load_scorer_recipe(name, changes):
        if is_study or resume:
            raise VidspanError(
                "A scorer is fitted in one go. Leave out --seeds, --vary and --resume."
            )
        return run_scorer(for_scorer, out, progress)
    if is_study and getattr(load_recipe(name, changes).data, "folds", None):
        changes = [*changes, "data.hold_out=5"]  # its runs are compared on one split
    plan = _plan(name, changes, out, seeds, variations) if is_study else None
    runs = plan or {out: (BASE, load_recipe(name, changes))}
    is_foreign = is_study and run_folder.has_content(out) and not (out / BASE).is_dir()
    if is_foreign and run_folder.is_first_process():
        raise VidspanError(f"{out}: this folder is not empty. Give another --out.")
    if resume:
        runs = {
            folder: (label, run_folder.as_begun(folder, recipe))
            for folder, (label, recipe) in runs.items()
        }
    for folder, (_, recipe) in runs.items():
        check_slurm_job(recipe.train)
        run_folder.check_vacant(folder, recipe, resume=resume)

    @lru_cache(maxsize=1)
    def load(settings: DataSettings | FootageSettings, processes: int) -> TrainingData:
        if isinstance(settings, FootageSettings):
            return load_videos(settings, progress)
        return load_benchmark(settings, progress, processes)

    scores: dict[tuple[str, str], dict[str, list[Scores]]] = {}
    for folder in progress.each("Runs", list(runs)):
        variation, recipe = runs[folder]
        data = load(recipe.data, recipe.train.devices)
        run(recipe, data, folder, progress, resume=resume)
        if is_study and run_folder.is_first_process():
            for split, epoch in sorted(scored(recipe, data)):
                label = epoch if epoch == "last" else f"chosen on {recipe.train.choose_epoch}"
                listed = scores.setdefault((split, label), {}).setdefault(variation, [])
                listed.append(read_scores(folder, data, split, epoch))
    if not run_folder.is_first_process():
        return None
    if not is_study:
        return read_versioned(out / run_folder.METRICS, run_folder.FORMAT_VERSION)
    tables = [
        {"split": split, "epoch": epoch, "rows": table_rows(by_variation, BASE)}
        for (split, epoch), by_variation in scores.items()
    ]
    study = {"seeds": sorted({recipe.train.seed for _, recipe in runs.values()}), "tables": tables}
    write_versioned(out / TABLE, run_folder.FORMAT_VERSION, study)
    return study


def _plan(
    name: str, changes: Sequence[str], out: Path, seeds: Sequence[int], variations: Sequence[str]
) -> dict[Path, tuple[str, Recipe]]:
    named, varied = ablations(name), {BASE: list[str]()}
    for variation in variations:
        if variation == "all":
            varied |= named
        elif variation in named or "=" in variation:
            varied[variation] = named.get(variation) or _split_changes(variation)
        else:
            raise VidspanError(
                f"--vary {excerpt(variation)}: give settings, all, or one of: {', '.join(named)}."
            )
    plan: dict[Path, tuple[str, Recipe]] = {}
    for variation, more in varied.items():
        for seeding in [[f"train.seed={seed}"] for seed in dict.fromkeys(seeds)] or [[]]:
            recipe = load_recipe(name, [*changes, *more, *seeding])
            folder = out / re.sub(r"[^\w.=-]+", "_", variation)[:200] / f"seed-{recipe.train.seed}"
            if plan.setdefault(folder, (variation, recipe))[0] != variation:
                raise VidspanError(f"Two variations would share {folder}. Name them in a recipe.")
    return plan


def _split_changes(variation: str) -> list[str]:
    try:
        return shlex.split(variation.replace("\\", "\\\\"))  # a backslash is part of a path
    except ValueError as error:
        raise VidspanError(f"--vary {excerpt(variation)}: {str(error).lower()}.") from None
