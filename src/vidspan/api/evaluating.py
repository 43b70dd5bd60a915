"""Scores a file of predictions."""

import math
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
    min_score: float | None,
    baseline: Path | None,
) -> dict[str, Any]:
    from vidspan.metrics.evaluation import evaluate_files
    from vidspan.metrics.recall import Convention

    if nms is not None and (soft_nms or not 0 <= nms <= 1):
        raise VidspanError("--nms takes an IoU from 0 to 1, and does not go with --soft-nms.")
    # Other programs' scores may be cosines or logits, so any number can be a threshold.
    if min_score is not None and not math.isfinite(min_score):
        raise VidspanError(f"--min-score is {min_score}. It must be a finite number.")
    report = evaluate_files(
        predictions,
        annotations,
        protocol=protocol,
        convention=Convention(strict=strict, nms=nms, soft_nms=soft_nms),
        clip_ends=not no_clip,
        min_score=min_score,
        baseline=baseline,
    )
    return report.to_json()
