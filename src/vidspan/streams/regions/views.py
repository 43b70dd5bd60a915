"""Whether thumbnails show the same view. Their edges decide, as those outlast a change of light."""

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels

_PATCHES = 4  # along each side
_BLACK = 16  # added before taking logarithms, so that the noise of dark pixels makes no edges
_FLAT = 1e-4  # a patch's sum of squared gradients, below which it has no edge
_FRAMES = 40  # of a shot, that are compared
# Correlations of edges. Fixed cameras have 0.6 to 1 in rain, darkness or crowds, and cameras that
# are worn or carried mostly under 0.5.
_STILL = 0.55
_SAME_VIEW = 0.7
_UNCHANGED = 2.0  # the mean difference of a pixel, from 0 to 255


def grey(thumbnail: Pixels) -> Pixels:
    return np.asarray(thumbnail.mean(axis=-1).round(), np.uint8)


def is_still(thumbnails: Pixels) -> bool:
    """Whether a quarter of the picture usually stays as it is. The rest may be crowded."""
    edges = _edges(grey(thumbnails[:: -(-len(thumbnails) // _FRAMES)]))
    likeness = np.nan_to_num(_likeness(edges, np.median(edges, axis=0)), nan=1.0)
    return bool(np.median(np.quantile(likeness, 0.75, axis=-1)) >= _STILL)


def is_same_view(first: Pixels, second: Pixels) -> bool:
    """Whether half of two `grey` pictures is alike. Blank parts are no sign of it."""
    likeness = np.nan_to_num(_likeness(_edges(first), _edges(second)), nan=0.0)
    return bool(np.median(likeness) >= _SAME_VIEW)


def runs_on(last: Pixels, first: Pixels) -> bool:
    """Whether one `grey` picture may be the frame after another. Blank ones are no sign of it."""
    is_unchanged = np.abs(last.astype(float) - first).mean() < _UNCHANGED
    return bool(is_unchanged and np.ptp(last) > _BLACK) or is_same_view(last, first)


def _edges(images: Pixels) -> Floats:
    """(..., height, width, 2)"""
    return np.stack(np.gradient(np.log(images + np.float32(_BLACK)), axis=(-2, -1)), axis=-1)


def _likeness(first: Floats, second: Floats) -> Floats:
    """The correlation within each patch, (..., patches). NaN where both are blank."""

    def by_patch(values: Floats) -> Floats:
        side = values.shape[-2] // _PATCHES
        patches = values.reshape(*values.shape[:-3], _PATCHES, side, _PATCHES, side, 2)
        return np.reshape(patches.sum(axis=(-4, -2, -1)), (*values.shape[:-3], -1))

    ours, theirs = by_patch(first**2), by_patch(second**2)
    correlation = by_patch(first * second) / np.sqrt(ours * theirs + _FLAT)
    return np.where(np.maximum(ours, theirs) < _FLAT, np.nan, correlation)
