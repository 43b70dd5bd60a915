"""Frame embeddings from other tools: one NumPy file per video."""

from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import between
from vidspan.datasets.features.arrays import read_rows

FEATURE_SUFFIXES = (".npz", ".npy")
_USUAL_CLIP_SECONDS = (1.0, 2.0, 0.5)


def read_features(path: Path, duration: float | None) -> VideoFeatures:
    """Reads a file whose rows are evenly spaced over the annotated duration."""
    if duration is None:
        raise VidspanError(
            f"{path}: the annotations give no duration for this video, so its rows have no times. "
            "Use annotations with durations, or --videos."
        )
    rows = read_rows(path)
    # Extractors differ on whether a last, short clip gets a row.
    fitting = (s for s in _USUAL_CLIP_SECONDS if -1.5 < len(rows) - duration / s < 1)
    edges = next(fitting, duration / len(rows)) * np.arange(len(rows) + 1)
    edges[-1] = duration
    return VideoFeatures(l2_normalise(rows), between(edges).mean(axis=1), edges)
