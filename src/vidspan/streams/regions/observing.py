"""Shows each look's frame to the detector, and adds the blobs that it does not explain."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from vidspan.core.prefetch import prefetch, prefetch_map
from vidspan.core.spans import Floats
from vidspan.core.tracks import Kind, box_area, shared_area
from vidspan.encoders.detector import detector as detection
from vidspan.media.frames import FrameReader
from vidspan.media.images import Pixels
from vidspan.streams.regions.background import Masks
from vidspan.streams.regions.motion import Look
from vidspan.streams.spec import VideoInput

# The columns of an observation, which is one thing in one look.
LOOK, KIND, CONFIDENCE, IS_MOVING, BOX, COLOURS = 0, 1, 2, 3, slice(4, 8), slice(8, 14)
COLUMNS = COLOURS.stop
_EXPLAINED = 0.25  # of a blob's box, which also holds shadows and the space between things


def observe(video: VideoInput, looks: Sequence[Look], first: int) -> Generator[Floats]:
    """Yields the observations of each look from the `first` on, (things, COLUMNS)."""
    detector = detection.load_detector()
    threads = detector.prepare(video.progress)
    frames = FrameReader(video.path).frames_at([one.time for one in looks[first:]], video.duration)
    images = (
        (number, frame.image(detector.image_spec(frame.aspect)) if frame else None)
        for number, frame in enumerate(frames, first)
    )

    def in_look(numbered: tuple[int, Pixels | None]) -> Floats:
        number, image = numbered
        if image is None:  # damage can hide a frame from a seek
            return np.zeros((0, COLUMNS))
        return _observations(number, looks[number], image, detector.detect(image))

    with closing(prefetch(images, threads)) as ahead:
        yield from prefetch_map(in_look, ahead, threads=threads, depth=threads)


def _observations(number: int, look: Look, image: Pixels, found: detection.Detections) -> Floats:
    covered = shared_area(look.blobs[:, None], found.boxes).sum(axis=1) / box_area(look.blobs)
    things = [*zip(*found, strict=True)]
    things += [(box, Kind.OTHER, 0.0) for box in look.blobs[covered < _EXPLAINED]]
    rows = [
        (number, kind, confidence, _within(look.changed, box).any(), *box, *_colours(image, box))
        for box, kind, confidence in things
    ]
    return np.array(rows, float).reshape(-1, COLUMNS)


def _colours(image: Pixels, box: Floats) -> Floats:
    """The colour of the upper and of the lower half, from 0 to 1. The margins are background."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    halves = [
        np.array([left + width / 4, upper, right - width / 4, upper + 0.3 * height])
        for upper in (top + 0.2 * height, top + 0.5 * height)
    ]
    return np.ravel([_within(image, half).mean(axis=(0, 1)) for half in halves]) / 255


def _within(image: Pixels | Masks, box: Floats) -> Pixels | Masks:
    """The pixels that a box touches, of which there is at least one."""
    size = np.array(image.shape[1::-1])
    left, top = np.minimum(box[:2] * size, size - 1).astype(int)
    right, bottom = (box[2:] * size).astype(int) + 1
    return image[top:bottom, left:right]
