"""Rows of numbers from the files that feature extractors write: .npy, .npz and HDF5."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from vidspan.core.errors import VidspanError, excerpt, reason
from vidspan.core.extras import needs_extra
from vidspan.core.files import check_file
from vidspan.core.spans import Floats

HDF5_SUFFIXES = (".hdf5", ".h5")
_KEYS = ("features", "last_hidden_state", "token", "image_embeddings", "c3d_features")
_UNREADABLE = (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error)


def read_rows(path: Path, video: str = "") -> Floats:
    """(rows, width) of float32. An HDF5 file holds many videos, and `video` says which."""
    check_file(path)
    try:
        rows = _from_hdf5(path, video) if path.suffix in HDF5_SUFFIXES else _from_numpy(path)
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


def _from_numpy(path: Path) -> Floats:
    with path.open("rb") as file:
        return _array_in(np.load(file, allow_pickle=False), path)


def _from_hdf5(path: Path, video: str) -> Floats:
    with needs_extra("train"):
        import h5py

    with h5py.File(path, "r") as file:
        for key in (video, f"{video}.avi"):  # TACoS's files keep the suffix
            if key in file:
                return _array_in(file[key], path)
    raise VidspanError(f"{path}: there is no video {excerpt(video)} in it.")


def _array_in(stored: Any, path: Path) -> Floats:
    """`stored` is an array, or holds arrays by name."""
    if hasattr(stored, "shape"):
        return np.asarray(stored)
    names = list(stored)
    known = [name for name in _KEYS if name in names] or (names if len(names) == 1 else [])
    if not known:
        raise VidspanError(
            f'{path}: its arrays are {excerpt(names)}. Name the right one "features".'
        )
    return np.asarray(stored[known[0]])


def fit_rows(rows: Floats, count: int) -> Floats:
    """The same stretch of video in `count` rows, each the mean of those that it covers."""
    if count == len(rows):
        return rows
    firsts = np.arange(count) * len(rows) // count
    sizes = np.maximum(np.diff(firsts, append=len(rows)), 1).astype(rows.dtype)
    means: Floats = (np.add.reduceat(rows, firsts).T / sizes).T
    return means


def are_same_clips(count: int, other: int) -> bool:
    """Extractors and labels differ by a clip or two on where a video ends."""
    return abs(count - other) <= 2


def align_rows(rows: Floats, count: int) -> Floats:
    """As `fit_rows`, but if the rows are already those clips, only the end is cut or repeated."""
    if are_same_clips(len(rows), count):
        return rows[np.minimum(np.arange(count), len(rows) - 1)]
    return fit_rows(rows, count)
