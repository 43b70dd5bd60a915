"""Finding a checkpoint's folder and reading its config.json, neither of which needs torch."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, excerpt, reason
from vidspan.core.files import read_versioned, write_versioned

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"
SIMILARITY, DEFAULT_MODEL = "similarity", "demaformer"
SHIPPED_MODELS = ("demaformer", "msdetr")


def shipped_folder(name: str) -> Path:
    return Path(__file__).with_name("shipped") / name


def model_folder(model: str | os.PathLike[str]) -> Path:
    """Takes a shipped model's name or a run's folder. A run that has such a name comes first."""
    if model in SHIPPED_MODELS and not Path(model, CONFIG).is_file():
        return shipped_folder(str(model))
    if not os.path.isdir(model):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise VidspanError(
            f"There is no model {excerpt(os.fspath(model), 200)}. Give "
            f"{', '.join(SHIPPED_MODELS)}, {SIMILARITY}, or the folder of a run of `vidspan train`."
        )
    return Path(model)


def read_config(folder: Path) -> dict[str, Any]:
    if not (folder / CONFIG).is_file():
        raise VidspanError(f"{folder}: there is no {CONFIG}. Give the folder of a finished run.")
    return read_versioned(folder / CONFIG, FORMAT_VERSION)


@contextmanager
def reading_checkpoint(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError  # --help has no need of it

    try:
        yield
    except (VidspanError, OSError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise VidspanError(
            f"{folder}: this is not a whole vidspan checkpoint ({reason(error)}). "
            "Give the folder of a finished run."
        ) from error


def save_categories(folder: Path, subfolders: dict[str, str]) -> None:
    """Marks a folder as holding a checkpoint for each category."""
    write_versioned(folder / CONFIG, FORMAT_VERSION, {"categories": subfolders})


def checkpoint_folder(folder: Path, category: str | None) -> Path:
    """The folder itself, or the category's own within it. With None, any category's will do."""
    categories = read_config(folder).get("categories")
    if categories is None:
        return folder
    if category is None:
        category = next(iter(categories), "")
    if category not in categories:
        raise VidspanError(
            f"{folder}: there is a model for each of {', '.join(categories)}, and none for "
            f"{json.dumps(category) if category else 'queries without a category'}. "
            "Give one category's folder."
        )
    return folder / Path(str(categories[category])).name
