"""Background subtraction on the thumbnails of one shot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats
from vidspan.media.images import Pixels

Masks = NDArray[np.bool_]

# Differences of a pixel, from 0 to 255.
_FAINT, _CLEAR = 6, 22
_PER_BRIGHTNESS = 0.16  # times a pixel's value, which a soft shadow may take away
_PER_NOISE = 2.5  # times a pixel's usual difference, which leaves and clock digits raise
_PER_LOG_GAIN = 30  # a camera's response is not linear, so a large gain leaves a residue
_BLACK = 16  # added before dividing, so that the noise of dark pixels does not decide a gain
_MAX_TINT = 0.15  # a channel's log gain against the others'; more is a new scene, not new light

_QUIET_SHARE = 0.1  # of the pixels; if fewer change at all, the light need not be measured

_PATCHES = 4  # along each side; each takes its background from its own stillest frames
_STILLEST = 0.12  # of all frames
_BACKGROUND_FRAMES = 25
_CELL = 4  # pixels
_MOTION_SECONDS = 1.0  # on each side of a frame
HOLD_SECONDS = 60.0  # what has not moved for so long has become background
_LEAD_SECONDS = 2.0  # what is there at the start counts from this long before it first moves


class Foreground(NamedTuple):
    masks: Masks  # (frames, height, width)
    background: Floats  # (height, width, 3)
    gains: Floats  # of each frame against the background
    threshold: Floats  # (height, width): the difference from which a pixel counts


def log_gains(images: Pixels, reference: Pixels | Floats) -> Floats:
    """Each image's exposure against the reference: (images, 1, 1, 3), in log units."""
    logs = [np.log(a[..., 1::4, 1::4, :] + np.float32(_BLACK)) for a in (images, reference)]
    gains = np.median((logs[0] - logs[1]).reshape(len(images), -1, 3), axis=1)
    mean = gains.mean(axis=1, keepdims=True)
    return np.asarray(mean + (gains - mean).clip(-_MAX_TINT, _MAX_TINT))[:, None, None]


def relit(image: Pixels | Floats, log_gain: Floats) -> Floats:
    lit: Floats = (image + np.float32(_BLACK)) * np.exp(log_gain) - _BLACK
    return lit.clip(0, 255)


def difference(image: Pixels | Floats, reference: Pixels | Floats, log_gain: Floats) -> Floats:
    """Each pixel's difference from the reference under the image's light: (..., height, width)."""
    gap = np.abs(image - relit(reference, log_gain))
    largest = np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2])  # faster than max()
    return np.asarray(largest - _PER_LOG_GAIN * np.abs(log_gain.mean(axis=-1)))


def changed_share(image: Pixels, before: Pixels) -> float:
    """The share of pixels that differ by more than a change of light explains, if it is large."""
    if (np.maximum(image, before) - np.minimum(image, before) > _FAINT).mean() < _QUIET_SHARE:
        return 0.0
    (gain,) = log_gains(image[None], before)
    return float((difference(image[::2, ::2], before[::2, ::2], gain) > _CLEAR).mean())


def foreground(times: Floats, images: Pixels) -> Foreground:
    """Marks the pixels of a still camera's frames that differ from its background."""
    gains = log_gains(images, np.median(images[_spread(np.arange(len(images)))], axis=0))
    motion = np.zeros(images.shape[:3], np.uint8)  # against the frame before
    for n in range(1, len(images)):
        motion[n] = difference(images[n], images[n - 1], gains[n] - gains[n - 1]).clip(min=0)
    background, noise = _background(times, images, gains, motion > _FAINT)
    threshold = np.maximum(_PER_BRIGHTNESS * background.max(axis=-1), _PER_NOISE * noise)
    threshold = threshold.clip(min=_CLEAR)
    masks, gains = _moved_recently(times, motion > threshold), log_gains(images, background)
    for n in np.flatnonzero(masks.any(axis=(1, 2))).tolist():
        masks[n] &= difference(images[n], background, gains[n]) > threshold
    return Foreground(masks, background, gains, threshold)


def by_cell(masks: Masks) -> Masks:
    """Whether any pixel of each cell is marked: (..., height, width) -> (..., cells, cells)."""
    cells = masks.shape[-1] // _CELL
    split = masks.reshape(*masks.shape[:-2], cells, _CELL, cells, _CELL)
    return np.asarray(np.any(split.any(axis=-1), axis=-2))


def _background(
    times: Floats, images: Pixels, gains: Floats, moves: Masks
) -> tuple[Floats, Floats]:
    """Returns the empty scene, and how much each of its pixels varies by itself.

    A plain median would keep people who stand in one place for most of the time. They sway, though,
    so each patch takes the median of only its stillest frames.
    """
    from scipy import ndimage

    side = images.shape[1] // _PATCHES
    counts = _by_patch(moves).sum(axis=(2, 4))
    totals = np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])
    firsts, stops = np.searchsorted(times, [times - _MOTION_SECONDS, times + _MOTION_SECONDS])
    unrest = totals[np.minimum(stops + 1, len(times))] - totals[firsts]
    # Feet and shadows keep still while the body moves, so the rest of the frame counts a little.
    unrest = unrest + unrest.mean(axis=(1, 2), keepdims=True)
    background, noise = np.zeros(images.shape[1:], np.float32), np.zeros(images.shape[1:3])
    for row, column in np.ndindex(_PATCHES, _PATCHES):
        levels = unrest[:, row, column]
        chosen = _spread(np.flatnonzero(levels <= np.quantile(levels, _STILLEST)))
        patch = np.s_[row * side : (row + 1) * side, column * side : (column + 1) * side]
        samples = relit(images[:, *patch][chosen], -gains[chosen])
        background[patch] = np.median(samples, axis=0)
        noise[patch] = np.median(np.abs(np.diff(samples, axis=0, append=samples[:1])).max(-1), 0)
    return background, ndimage.maximum_filter(noise, 3)


def _moved_recently(times: Floats, moves: Masks) -> Masks:
    """Marks where something has arrived. Slow light, and the ghost of a parked car, have not."""
    from scipy import ndimage

    has_moved = ndimage.maximum_filter(by_cell(moves), (1, 3, 3))
    last_moved = np.maximum.accumulate(np.where(has_moved, times[:, None, None], -np.inf))
    soon = np.searchsorted(times, times + _LEAD_SECONDS, side="right") - 1
    is_recent = last_moved[soon] >= times[:, None, None] - HOLD_SECONDS
    return np.asarray(is_recent.repeat(_CELL, axis=1).repeat(_CELL, axis=2))


def _by_patch(masks: Masks) -> Masks:
    """(frames, patch row, y, patch column, x)"""
    side = masks.shape[-1] // _PATCHES
    return masks.reshape(-1, _PATCHES, side, _PATCHES, side)


def _spread(indices: NDArray[np.intp]) -> NDArray[np.intp]:
    return indices[:: -(-len(indices) // _BACKGROUND_FRAMES)]
