"""Keeps the lines of text on a screen up to date, by reading only the parts that change."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from vidspan.core.tracks import Box
from vidspan.encoders.ocr import TextReader
from vidspan.media.frames import Frame
from vidspan.media.images import ImageSpec, Pixels

_WATCHED_SIDE, _MAX_SIDE = 640, 1920  # the long side, for seeing change and for reading
_DETECTED_SCALE, _MIN_DETECTED_SIDE = 2 / 3, 960  # the detector finds letters from 12 pixels
_CHANGED = 32  # grey levels; compression changes a still frame by less
_NEAR = 25  # watched pixels; changes this close together are read together
_TILE = 128  # the detector's crops are multiples of this, as each new size costs a compilation
_MAX_AREAS = 3  # beyond this, one crop holds them all

Mask = NDArray[np.bool_]


class TextLine(NamedTuple):
    text: str
    box: Box


def watched_spec(aspect: float) -> ImageSpec:
    return _spec(aspect, _WATCHED_SIDE)


def grey(image: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), np.uint8)


def changes(before: Pixels, after: Pixels) -> Mask:
    """The pixels that differ between two grey images."""
    return np.asarray(cv2.absdiff(before, after)) > _CHANGED


def part(image: NDArray[np.generic], box: Box) -> tuple[slice, slice]:
    """The rows and columns of an image that a box covers."""
    height, width = image.shape[:2]
    left, top, right, bottom = np.clip(box, 0, 1) * [width, height, width, height]
    return slice(int(top), int(np.ceil(bottom))), slice(int(left), int(np.ceil(right)))


def union(boxes: list[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


class Screen:
    def __init__(self, reader: TextReader) -> None:
        self.lines: list[TextLine] = []
        self._reader = reader
        self._as_read: Pixels | None = None  # each pixel as it was when last read, so fades add up

    def update(self, frame: Frame, watched: Pixels) -> bool:
        """Reads what has changed, and returns whether anything had. `watched` is grey."""
        if self._as_read is None:
            self._as_read, changed = watched.copy(), np.ones(watched.shape, bool)
        elif not (changed := changes(self._as_read, watched)).any():
            return False
        stale = [line for line in self.lines if changed[part(changed, line.box)].any()]
        side = min(max(frame.decoded.width, frame.decoded.height), _MAX_SIDE)
        image, fresh = frame.image(_spec(frame.aspect, side)), list[TextLine]()
        for area in self._areas(changed):
            for quad in self._quads(image, area):
                size = image.shape[1::-1]
                box = tuple(
                    np.concatenate([quad.min(axis=0) / size, quad.max(axis=0) / size]).tolist()
                )
                is_due = changed[part(changed, box)].any() or _overlaps(box, stale)
                if is_due and _is_centred_in(box, area) and not _overlaps(box, fresh):
                    text = self._reader.recognise(image, quad)
                    fresh += [TextLine(text, box)] * (sum(map(str.isalnum, text)) > 0)
            self._as_read[part(watched, area)] = watched[part(watched, area)]
        kept = [line for line in self.lines if not (line in stale or _overlaps(line.box, fresh))]
        self.lines = kept + fresh
        return True

    def _areas(self, changed: Mask) -> list[Box]:
        """Boxes round the changes, and round the lines that they touch."""
        near = cv2.dilate(changed.astype(np.uint8), np.ones((_NEAR // 2, _NEAR), np.uint8))
        for line in self.lines:
            if near[part(near, line.box)].any():
                near[part(near, line.box)] = 1
        height, width = changed.shape
        found = cv2.connectedComponentsWithStats(near)[2][1:, :4].tolist()
        areas = [(x / width, y / height, (x + w) / width, (y + h) / height) for x, y, w, h in found]
        covered = sum(w * h for _, _, w, h in found) / changed.size
        return areas if len(areas) <= _MAX_AREAS and covered < 0.5 else [union(areas)]

    def _quads(self, image: Pixels, area: Box) -> Iterator[NDArray[np.float32]]:
        """Detects lines in and round an area, and yields them in the image's pixels."""
        scale = min(max(_DETECTED_SCALE, _MIN_DETECTED_SIDE / max(image.shape)), 2.0)
        bounds, sizes = [], []
        for wanted, limit in zip(part(image, area), image.shape, strict=False):
            size = int(np.ceil(((wanted.stop - wanted.start) * scale + 16) / _TILE)) * _TILE
            length = min(round(size / scale), limit)
            first = int(np.clip((wanted.start + wanted.stop - length) // 2, 0, limit - length))
            bounds.append(slice(first, first + length))
            sizes.append(max(round(length * scale / 32), 1) * 32)
        crop = image[*bounds]
        scaled = cv2.resize(crop, sizes[::-1], interpolation=cv2.INTER_LINEAR)
        quads = self._reader.detect(np.asarray(scaled, np.uint8))
        ratios = np.divide(crop.shape[1::-1], sizes[::-1])
        yield from quads * ratios + [bounds[1].start, bounds[0].start]


def _spec(aspect: float, side: int) -> ImageSpec:
    width, height = (side, side / aspect) if aspect >= 1 else (side * aspect, side)
    return ImageSpec(max(round(width), 2), max(round(height), 2))


def _is_centred_in(box: Box, other: Box) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return other[0] <= x <= other[2] and other[1] <= y <= other[3]


def _overlaps(box: Box, lines: list[TextLine]) -> bool:
    return any(_is_centred_in(box, line.box) or _is_centred_in(line.box, box) for line in lines)
