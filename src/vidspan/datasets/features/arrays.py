"""Reading and resampling feature arrays: .npy, .npz and HDF5."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError, excerpt, needs_extra, reason
from vidspan.core.files import check_file
from vidspan.core.spans import Floats

HDF5_SUFFIXES = (".hdf5", ".h5")
_KEYS = ("features", "last_hidden_state", "token", "image_embeddings", "c3d_features")
_UNREADABLE = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


def read_rows(path: Path, video: str = "") -> Floats:
    """Reads float32 of shape (rows, dim). `video` selects one of an HDF5 file's videos."""
    check_file(path)
    try:
        if path.suffix in HDF5_SUFFIXES:
            rows = _from_hdf5(path, video)
        else:
            with path.open("rb") as file:
                rows = _array_in(np.load(file, allow_pickle=False), path)
    except _UNREADABLE as error:
        raise VidspanError(
            f"{path}: cannot be read ({reason(error)}). Download or extract it again."
        ) from error
    if rows.ndim != 2 or not rows.size or rows.dtype.kind != "f" or not np.isfinite(rows).all():
        raise VidspanError(
            f"{path}: the array{video and ' for ' + excerpt(video)} is {rows.dtype} of shape "
            f"{rows.shape}. It must be finite floats, with a row for each clip or token."
        )
    return rows.astype(np.float32)


def _from_hdf5(path: Path, video: str) -> Floats:
    with needs_extra("train"):
        import h5py

    with h5py.File(path, "r") as file:
        for key in (video, f"{video}.avi"):  # TACoS's files keep the suffix
            if key in file:
                return _array_in(file[key], path)
    raise VidspanError(f"{path}: there is no video {excerpt(video)} in it.")


def _array_in(stored: Any, path: Path) -> Floats:
    """Returns `stored` if it is an array, or else the feature array among its entries."""
    if hasattr(stored, "shape"):
        return np.asarray(stored)
    names = list(stored)
    known = [name for name in _KEYS if name in names] or (names if len(names) == 1 else [])
    if not known:
        raise VidspanError(f'{path}: its arrays are {excerpt(names)}. Name one "features".')
    return np.asarray(stored[known[0]])


def fit_rows(rows: Floats, count: int) -> Floats:
    """Resamples to `count` rows, each the mean of the rows that it covers."""
    if count == len(rows):
        return rows
    firsts = np.arange(count) * len(rows) // count
    sizes = np.maximum(np.diff(firsts, append=len(rows)), 1).astype(rows.dtype)
    means: Floats = (np.add.reduceat(rows, firsts).T / sizes).T
    return means


def clip_counts_agree(count: int, other: int) -> bool:
    """Whether two clip counts agree. Extractors and labels differ by a clip or two at the end."""
    return abs(count - other) <= 2


def align_rows(rows: Floats, count: int) -> Floats:
    """Like `fit_rows`, but if the counts nearly agree, only trims or repeats the end."""
    if clip_counts_agree(len(rows), count):
        return rows[np.minimum(np.arange(count), len(rows) - 1)]
    return fit_rows(rows, count)
