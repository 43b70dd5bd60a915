"""Reads and writes a model's ranker."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.files import write_atomically
from vidspan.encoders.model_ref import ModelRef
from vidspan.models.checkpoints import config
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.ranker.ranker import Chance, Ranker, Shows
from vidspan.models.ranker.terms import Usual

FILE, FORMAT_VERSION = "ranker.safetensors", 1
_TABLES = ("prototypes", "wording", "breadth", "nonsense")
_PARTS: dict[str, Any] = {"plain": Chance, "seen": Chance, "shows": Shows}


def load_ranker(model: str | os.PathLike[str] | None, encoder: ModelRef) -> Ranker:
    """Loads a model's own ranker, or else the shipped one.

    Any other model gets only the plain part of that. The rest would overrule what a user's model
    has learnt, and `similarity` is for those who may not use the shipped weights.
    """
    ranker, fitted_for = _shipped()
    if model == config.SIMILARITY:
        return ranker.plain_part()
    folder = None if model is None else config.model_folder(model)
    if folder and folder not in map(config.shipped_folder, config.SHIPPED_MODELS):
        return _read(folder) if (folder / FILE).exists() else ranker.plain_part()
    return ranker if fitted_for.is_same_model(encoder) else ranker.plain_part()


def save_ranker(folder: Path, ranker: Ranker) -> None:
    usual = ranker.usual
    assert usual
    arrays = {f"{n}.{k}": v for n in _PARTS for k, v in getattr(ranker, n)._asdict().items()}
    arrays |= {"version": FORMAT_VERSION, "stats": usual.stats.table}
    arrays |= {name: getattr(usual, name) for name in _TABLES}
    stored = {name: np.array(value, np.float32, order="C") for name, value in arrays.items()}
    stored |= {name: stored[name].astype(np.float16) for name in _TABLES[:2]}  # the large ones
    write_atomically(folder / FILE, safetensors.numpy.save(stored))


@lru_cache(maxsize=1)
def _shipped() -> tuple[Ranker, ModelRef]:
    return _read(config.shipped_folder(config.DEFAULT_MODEL)), config.shipped_encoder()


def _read(folder: Path) -> Ranker:
    with config.reading_checkpoint(folder):
        arrays = safetensors.numpy.load((folder / FILE).read_bytes())
        if arrays["version"] > FORMAT_VERSION:
            raise VidspanError(f"{FILE} has format version {arrays['version']:g}; upgrade vidspan")
        parts = {
            name: kind(*(arrays[f"{name}.{field}"].astype(float) for field in kind._fields))
            for name, kind in _PARTS.items()
        }
        tables = (arrays[name].astype(np.float32) for name in _TABLES)
        usual = Usual(EmbeddingStats(arrays["stats"]), *tables)
        return Ranker(**parts, usual=usual)
