"""Reads what an encoder's cosine similarities mean from `cosines.toml`."""

import tomllib
from functools import cache
from pathlib import Path

from vidspan.core.probability import CosineScale
from vidspan.encoders.model_ref import DEFAULT_ENCODER


@cache
def cosine_scale(encoder: str) -> CosineScale:
    """Takes a model's name. An image encoder that has no table gets the default encoder's."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return CosineScale(**tables.get(encoder, tables[DEFAULT_ENCODER]))
