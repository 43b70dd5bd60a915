"""Reads what an encoder's cosine similarities mean from `cosines.toml`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vidspan.core.probability import CosineScale
from vidspan.encoders.model_ref import DEFAULT_ENCODER


class CosineMarks(NamedTuple):
    """Of an image encoder. `cosines.toml` says what each is."""

    same_row: float
    same_video: float
    same_meaning: float
    half_alike: float


@cache
def cosine_scale(encoder: str) -> CosineScale:
    """Takes a model's name. An image encoder that has no table gets the default encoder's."""
    return CosineScale(**_table(encoder)["scale"])


@cache
def cosine_marks(encoder: str) -> CosineMarks:
    return CosineMarks(**_table(encoder)["marks"])


def _table(encoder: str) -> dict[str, dict[str, float]]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return dict(tables.get(encoder, tables[DEFAULT_ENCODER]))
