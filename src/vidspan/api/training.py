"""Trains a model from a recipe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vidspan.core.errors import needs_extra
from vidspan.core.files import WRITE_ERRORS, cannot_write
from vidspan.core.machine import reduce_page_faults
from vidspan.training.recipe import shipped_recipes

__all__ = ["shipped_recipes", "train"]


def train(recipe: str, changes: Sequence[str], out: Path, **options: Any) -> dict[str, Any] | None:
    """Calls `training.study.train`, which is imported late because it needs PyTorch."""
    reduce_page_faults()
    with needs_extra("train"):
        from vidspan.training import study
    try:
        return study.train(recipe, changes, out, **options)
    except OSError as error:  # Lightning's and TensorBoard's writes name no file
        if error.errno not in WRITE_ERRORS:
            raise
        raise cannot_write(error.filename or out, error) from error
