"""Scores a file of predictions."""

from pathlib import Path
from typing import Any

from vidspan.core.errors import VidspanError
from vidspan.datasets.example import Protocol

PROTOCOLS = list(Protocol)


def evaluate(
    predictions: Path,
    annotations: Path,
    *,
    protocol: Protocol | None,
    strict: bool,
    nms: float | None,
    soft_nms: bool,
    no_clip: bool,
) -> dict[str, Any]:
    from vidspan.metrics.evaluation import evaluate_files
    from vidspan.metrics.recall import Convention

    if nms is not None and (soft_nms or not 0 <= nms <= 1):
        raise VidspanError("--nms takes an IoU from 0 to 1, and does not go with --soft-nms.")
    rules = protocol, Convention(strict, nms, soft_nms)
    return evaluate_files(predictions, annotations, *rules, clip_ends=not no_clip).to_json()
