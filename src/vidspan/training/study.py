"""A recipe over several seeds or variations, and the table that compares them."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.files import read_versioned, write_versioned
from vidspan.core.progress import SILENT, Progress
from vidspan.metrics.scoring import Scores
from vidspan.training import folders
from vidspan.training.comparing import table_rows
from vidspan.training.data import Data, load_data
from vidspan.training.recipe import Recipe, ablations, load_recipe
from vidspan.training.run import read_scores, run, scored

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
    """Gives the run's metrics, or a study's table. All processes but the first give None."""
    progress = progress if folders.is_first_process() else SILENT
    is_study = bool(seeds or variations)
    plan = _plan(name, changes, out, seeds, variations) if is_study else None
    runs = plan or {out: (BASE, load_recipe(name, changes))}
    is_foreign = is_study and folders.has_content(out) and not (out / BASE).is_dir()
    if is_foreign and folders.is_first_process():
        raise VidspanError(f"{out}: this folder is not empty. Give another --out.")
    for folder, (_, recipe) in runs.items():
        folders.check_vacant(folder, recipe, resume=resume)

    data: Data | None = None
    scores: dict[tuple[str, str], dict[str, list[Scores]]] = {}
    for folder in progress.each("Runs", list(runs)):
        variation, recipe = runs[folder]
        if data is None or data.settings != recipe.data:
            data = load_data(recipe.data, progress, recipe.train.devices)
        run(recipe, data, folder, progress, resume=resume)
        if is_study and folders.is_first_process():
            for split, epoch in sorted(scored(recipe, data)):
                label = epoch if epoch == "last" else f"chosen on {recipe.train.choose_epoch}"
                listed = scores.setdefault((split, label), {}).setdefault(variation, [])
                listed.append(read_scores(folder, data, split, epoch))
    if not folders.is_first_process():
        return None
    if not is_study:
        return read_versioned(out / folders.METRICS, folders.FORMAT_VERSION)
    tables = [
        {"split": split, "epoch": epoch, "rows": table_rows(by_variation, BASE)}
        for (split, epoch), by_variation in scores.items()
    ]
    study = {"seeds": sorted({recipe.train.seed for _, recipe in runs.values()}), "tables": tables}
    write_versioned(out / TABLE, folders.FORMAT_VERSION, study)
    return study


def _plan(
    name: str, changes: Sequence[str], out: Path, seeds: Sequence[int], variations: Sequence[str]
) -> dict[Path, tuple[str, Recipe]]:
    named, varied = ablations(name), {BASE: list[str]()}
    for variation in variations:
        if variation == "all":
            varied |= named
        elif variation in named or "=" in variation:
            varied[variation] = named.get(variation) or _words(variation)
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


def _words(variation: str) -> list[str]:
    try:
        return shlex.split(variation.replace("\\", "\\\\"))  # a backslash is part of a path
    except ValueError as error:
        raise VidspanError(f"--vary {excerpt(variation)}: {str(error).lower()}.") from None
