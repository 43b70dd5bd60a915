"""A run's folder: what is in it, and who may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from lightning.pytorch.utilities import rank_zero_only

from vidspan.core.errors import VidspanError
from vidspan.core.locks import try_to_lock
from vidspan.core.progress import Progress
from vidspan.training.recipe import Recipe, load_recipe

FORMAT_VERSION = 1  # of the history, the metrics and a study's table
RECIPE, METRICS, HISTORY, RESUME = "recipe.json", "metrics.json", "history.json", "resume.ckpt"
_LOCK = ".lock"
# These may change between a kill and a resume, as they do not affect the result.
_PLACES = {"data.root", "data.annotations", "data.videos", "data.features"}
_INCIDENTAL = _PLACES | {"train.workers", "train.save_seconds"}


def predictions(folder: Path, split: str, epoch: str) -> Path:
    return folder / "predictions" / f"{split}-{epoch}.jsonl"


def is_first_process() -> bool:
    """With several devices the whole command runs once for each, and only one writes."""
    return getattr(rank_zero_only, "rank", 0) == 0


def has_content(folder: Path) -> bool:
    if folder.exists() and not folder.is_dir():
        raise VidspanError(f"{folder}: this is a file. Give another --out.")
    return folder.exists() and any(path.name != _LOCK for path in folder.iterdir())


def check_vacant(folder: Path, recipe: Recipe, *, resume: bool) -> None:
    """Refuses a folder that holds anything but, if resuming, this very run."""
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
        if before.get(key) != value and key not in _INCIDENTAL
    ]
    if changes:
        raise VidspanError(
            f"{folder}: this run had other settings ({'; '.join(changes[:5])}). "
            "Resume it with its own, or give another --out."
        )


@contextmanager
def claim(folder: Path, recipe: Recipe, progress: Progress, *, resume: bool) -> Iterator[None]:
    """Holds the folder. Another command for it waits, and then finds the run done."""
    if not is_first_process():
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    with progress.task(f"Waiting for another process to train {folder}") as report:
        while not try_to_lock(lock, 1):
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
