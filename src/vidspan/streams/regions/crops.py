"""Chooses the crops to encode along each track."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.core.tracks import Kind, box_area
from vidspan.media.images import Region
from vidspan.streams.regions.motion import Look
from vidspan.streams.regions.observing import BOX, IS_MOVING, LOOK
from vidspan.streams.regions.tracking import kind_of

_AGE_PER_INTERVAL = 5.0  # a track is sampled less often as it gets older
_MAX_INTERVALS = 4.0  # times the first
_MARGIN = 1.15
_MIN_SIDE = 0.14  # of the frame's shorter side
_MAX_SQUASH = 1.4  # of a crop's aspect ratio, which the encoder makes square


class Crop(NamedTuple):
    """One row of the stream: a box at `time`, which stands for its track from `start` to `end`."""

    start: float
    end: float
    time: float
    box: Floats  # (4,): left, top, right and bottom
    track: int
    kind: Kind


def choose_crops(tracks: Sequence[Floats], looks: Sequence[Look], interval: float) -> list[Crop]:
    """Returns crops in order of time. A new track gets one every `interval` seconds of movement."""
    movers = np.zeros(len(looks))
    for track in tracks:
        movers[track[:, LOOK].astype(int)] += track[:, IS_MOVING]
    # In a crowd the tracks share the budget, so that a busy street costs no more than one car.
    seconds = np.minimum([look.end - look.time for look in looks], interval) / movers.clip(min=1)
    crops = []
    for number, track in enumerate(tracks):
        numbers, kind = track[:, LOOK].astype(int), kind_of(track)
        own = [looks[n] for n in numbers]
        edges = [*(look.time for look in own), own[-1].end]
        for first, stop in _stretches(seconds[numbers] * track[:, IS_MOVING] / interval):
            # The largest view, as at a track's ends the thing is half out of the frame.
            weights = 2 - np.linspace(-1, 1, stop - first) ** 2
            best = first + int(np.argmax(weights * box_area(track[first:stop, BOX])))
            crop = Crop(edges[first], edges[stop], edges[best], track[best, BOX], number, kind)
            crops.append(crop)
    return sorted(crops, key=lambda crop: crop.time)


def padded(box: Floats, aspect: float) -> Region:
    """The region to encode for a box, in a frame whose width is `aspect` times its height."""
    frame = np.array([aspect, 1.0])
    sides = np.maximum((box[2:] - box[:2]) * frame * _MARGIN, _MIN_SIDE * frame.min())
    size = np.minimum(np.maximum(sides, sides.max() / _MAX_SQUASH) / frame, 1)
    corner = ((box[:2] + box[2:] - size) / 2).clip(0, 1 - size)
    return Region(*corner.tolist(), *size.tolist())


def _stretches(intervals: Floats) -> Iterator[tuple[int, int]]:
    """Splits a track's looks, each worth so many intervals, into those of one crop each."""
    ages = np.append(0.0, np.cumsum(intervals))
    first = 0
    for stop in range(1, len(ages)):
        due = min(1 + ages[first] / _AGE_PER_INTERVAL, _MAX_INTERVALS)
        is_due = ages[stop] - ages[first] >= due - 1e-3 and ages[-1] - ages[stop] >= due / 2
        if is_due or stop == len(intervals):
            yield first, stop
            first = stop
