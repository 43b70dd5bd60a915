"""Picture embeddings that were made elsewhere: a NumPy file for each video."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import VideoFeatures, unit_length
from vidspan.core.files import check_file
from vidspan.core.spans import Floats, between

FEATURE_SUFFIXES = (".npz", ".npy")
_USUAL_CLIP_SECONDS = (1.0, 2.0, 0.5)


def read_features(path: Path, duration: float | None) -> VideoFeatures:
    """Rows are taken to be evenly spaced over the video's duration, which annotations give."""
    if duration is None:
        raise VidspanError(
            f"{path}: the annotations give no duration for this video, so its rows have no times. "
            "Use annotations with durations, or --videos."
        )
    rows = _rows(path)
    # Extractors differ on whether a last, short clip gets a row.
    fitting = (s for s in _USUAL_CLIP_SECONDS if -1.5 < len(rows) - duration / s < 1)
    edges = next(fitting, duration / len(rows)) * np.arange(len(rows) + 1)
    edges[-1] = duration
    return VideoFeatures(unit_length(rows), between(edges).mean(axis=1), edges)


def _rows(path: Path) -> Floats:
    check_file(path)
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            rows: Floats = loaded if isinstance(loaded, np.ndarray) else loaded["features"]
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise VidspanError(
            f"{path}: cannot be read ({reason(error)}). "
            'Give a .npy file, or a .npz file with an array named "features".'
        ) from error
    if rows.ndim != 2 or not rows.size or rows.dtype.kind != "f" or not np.isfinite(rows).all():
        raise VidspanError(
            f"{path}: the array is {rows.dtype} of shape {rows.shape}. "
            "It must be finite floats, with a row for each clip."
        )
    return rows
