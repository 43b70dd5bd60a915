"""A run's folder: its file names, its lock, and checks against overwriting."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from lightning.pytorch.utilities import rank_zero_only

from vidspan.core.errors import VidspanError
from vidspan.core.files import read_versioned
from vidspan.core.locks import try_lock
from vidspan.core.progress import Progress
from vidspan.training.recipe import FORMAT_VERSION as RECIPE_VERSION
from vidspan.training.recipe import Recipe, load_recipe

FORMAT_VERSION = 1  # of the history, the metrics and a study's table
RECIPE, METRICS, HISTORY, RESUME = "recipe.json", "metrics.json", "history.json", "resume.ckpt"
_LOCK = ".lock"
# These may change between a kill and a resume, as they do not affect the result.
_PATHS = {"data.root", "data.annotations", "data.videos", "data.features"}
_MAY_CHANGE = _PATHS | {"train.workers", "train.save_seconds"}


def predictions(folder: Path, split: str, epoch: str) -> Path:
    return folder / "predictions" / f"{split}-{epoch}.jsonl"


def is_first_process() -> bool:
    """Whether this is rank 0. With several devices each runs the command, and only one writes."""
    return getattr(rank_zero_only, "rank", 0) == 0


def has_content(folder: Path) -> bool:
    if folder.exists() and not folder.is_dir():
        raise VidspanError(f"{folder}: this is a file. Give another --out.")
    return folder.exists() and any(path.name != _LOCK for path in folder.iterdir())


def as_begun(folder: Path, recipe: Recipe) -> Recipe:
    """Fills in from a resumed run what its command need not name, or could not when it began."""
    if not (folder / RECIPE).exists():
        return recipe
    begun, noted = (
        load_recipe(str(folder / RECIPE)),
        read_versioned(folder / RECIPE, RECIPE_VERSION),
    )
    for section in ("data", "train"):
        before, now = getattr(begun, section), getattr(recipe, section)
        kept = {name: value for name, value in before if name not in noted[section]}
        if section == "data" and not now.quality:
            kept["quality"] = before.quality
        if type(before) is type(now):
            recipe = replace(recipe, **{section: now.model_copy(update=kept)})
    return recipe


def check_vacant(folder: Path, recipe: Recipe, *, resume: bool) -> None:
    """Raises unless the folder is empty or, when resuming, holds this same run."""
    if not is_first_process() or not has_content(folder):
        return
    if not (folder / RECIPE).exists():
        raise VidspanError(f"{folder}: this folder is not empty. Give another --out.")
    if not resume:
        raise VidspanError(
            f"{folder}: there is a run here already. Give another --out, or add --resume."
        )
    before, now = (_flat(one) for one in (load_recipe(str(folder / RECIPE)), recipe))
    changes = [
        f"{key} was {before.get(key)}, and is now {value}"
        for key, value in now.items()
        if before.get(key) != value and key not in _MAY_CHANGE
    ]
    if changes:
        raise VidspanError(
            f"{folder}: this run had other settings ({'; '.join(changes[:5])}). "
            "Resume it with those, or give another --out."
        )


@contextmanager
def claim(folder: Path, recipe: Recipe, progress: Progress, *, resume: bool) -> Iterator[None]:
    """Locks the folder. A second command waits, and then finds the run finished."""
    if not is_first_process():
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    with progress.task(f"Waiting for another process to train {folder}") as report:
        while not try_lock(lock, 1):
            report(0)
    try:
        check_vacant(folder, recipe, resume=resume)
        if not (folder / RECIPE).exists():
            recipe.save(folder / RECIPE)
        yield
    finally:
        lock.release()


def _flat(recipe: Recipe) -> dict[str, object]:
    tables = recipe.to_json().items()
    return {f"{section}.{key}": value for section, table in tables for key, value in table.items()}
