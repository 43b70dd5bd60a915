"""Cheap measures of the difference between two frames."""

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import ImageSpec, Pixels

THUMBNAIL = ImageSpec(64, 64)
CELLS = 16  # along each side; a cell is 4 by 4 pixels of the thumbnail


def cell_differences(first: Pixels, second: Pixels) -> Floats:
    """The mean difference within each cell of two thumbnails: (CELLS, CELLS), from 0 to 1."""
    difference = np.maximum(first, second) - np.minimum(first, second)
    rows = difference.reshape(CELLS, -1, difference[0].size).sum(axis=1, dtype=np.float32)
    cells: Floats = rows.reshape(CELLS, CELLS, -1).sum(axis=2)
    return cells * np.float32(CELLS**2 / (255 * difference.size))


def colour_difference(first: Pixels, second: Pixels) -> float:
    """The total variation distance between two colour histograms, from 0 to 1.

    Motion hardly changes it, but a new scene does.
    """
    counts = [
        np.bincount(((image >> 5) @ np.array([64, 8, 1])).ravel(), minlength=512)
        for image in (first, second)
    ]
    return float(np.abs(counts[0] - counts[1]).sum() / (2 * counts[0].sum()))
