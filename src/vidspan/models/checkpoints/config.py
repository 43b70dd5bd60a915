"""Finds a checkpoint's folder and reads its config.json, without importing torch."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError, excerpt, reason
from vidspan.core.files import read_versioned, write_versioned
from vidspan.encoders.model_ref import Encoders, ModelRef

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"
SIMILARITY, DEFAULT_MODEL = "similarity", "auto"
SHIPPED_NETWORKS = ("demaformer", "msdetr")
SHIPPED_MODELS = (DEFAULT_MODEL, *SHIPPED_NETWORKS)


def shipped_folder(name: str) -> Path:
    return Path(__file__).parents[1] / "shipped" / name


def is_shipped(folder: Path) -> bool:
    return any(folder.is_relative_to(shipped_folder(name)) for name in SHIPPED_MODELS)


def shipped_encoder() -> ModelRef:
    """The image encoder that the shipped models were trained with."""
    return Encoders.from_json(read_config(shipped_folder(SHIPPED_NETWORKS[0]))["encoders"]).image


def model_folder(model: str | os.PathLike[str]) -> Path:
    """Resolves a shipped model's name or a run's folder. A run of the same name wins."""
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


def head_settings(config: dict[str, Any]) -> dict[str, Any]:
    """A temporal head's settings, with those that earlier releases did not store."""
    stored = {"words": 0, **config["cues"]}
    return {"word_choice": "first" if stored["words"] else "likeness", **stored}


def write_config(folder: Path, config: dict[str, Any]) -> None:
    write_versioned(folder / CONFIG, FORMAT_VERSION, config)


@contextmanager
def reading_checkpoint(folder: Path) -> Iterator[None]:
    from safetensors import SafetensorError  # lazy, to keep --help fast

    try:
        yield
    except (VidspanError, OSError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise VidspanError(
            f"{folder}: this is not a complete vidspan checkpoint ({reason(error)}). "
            "Give the folder of a finished run."
        ) from error


def checkpoint_folder(folder: Path, category: str | None) -> Path:
    """The category's subfolder, or `folder` if it has none. None picks any category."""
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
