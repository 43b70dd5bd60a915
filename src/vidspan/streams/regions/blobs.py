"""The connected parts of a frame's foreground."""

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels
from vidspan.streams.regions.background import Masks

MIN_AREA = 0.003  # of the frame
_JOIN_PIXELS = 2  # parts of one thing may lie this far apart
_MAX_BLOBS = 6
_GHOST = 2.2  # times the outline's contrast in the frame, for that in the background


def largest(mask: Masks, image: Pixels, background: Floats) -> Floats:
    """Returns the blobs' boxes, (blobs, 4), largest first, in fractions of the frame.

    It leaves out ghosts: places that differ because the background holds a thing that has left.
    """
    from scipy import ndimage

    if mask.mean() < MIN_AREA:
        return np.zeros((0, 4))
    grown = ndimage.maximum_filter(mask, _JOIN_PIXELS + 1)
    labels, count = ndimage.label(grown)
    outline = (labels * ~ndimage.minimum_filter(mask, 3)).ravel()
    here, there = (
        np.bincount(outline, _contrast(pixels).ravel(), count + 1)[1:]
        for pixels in (image.astype(np.float32), background)
    )
    areas = np.bincount((labels * mask).ravel(), minlength=count + 1)[1:] / mask.size
    is_kept = (areas >= MIN_AREA) & (there <= _GHOST * here)
    kept = [n for n in np.argsort(-areas, kind="stable") if is_kept[n]][:_MAX_BLOBS]
    slices = ndimage.find_objects(labels * mask)
    boxes = [(x.start, y.start, x.stop, y.stop) for y, x in (slices[n] for n in kept)]
    return np.reshape(boxes, (-1, 4)) / len(mask)


def _contrast(image: Floats) -> Floats:
    return np.asarray(np.abs(np.gradient(image, axis=(0, 1))).sum(axis=(0, 3)))
