"""Where things are in a still camera's picture. Boxes are in fractions of the upright frame."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats, Indices

Box = tuple[float, float, float, float]  # left, top, right and bottom
_BORDER = 0.01  # of the frame


class Kind(IntEnum):
    """What a track is of. The numbers are stored."""

    UNKNOWN = -1  # it was stored before there was a detector
    OTHER = 0  # it moves, and the detector has no name for it
    PERSON = 1
    VEHICLE = 2
    ANIMAL = 3


@dataclass(frozen=True, eq=False)
class Track:
    """One thing's way through the picture."""

    times: Floats  # (sightings,) increasing seconds; there is at least one
    boxes: Floats  # (sightings, 4)

    def at(self, times: Floats) -> Floats:
        """Its boxes at any times, (times, 4). It stays where it was first and last seen."""
        return np.column_stack([np.interp(times, self.times, side) for side in self.boxes.T])

    def during(self, start: float, end: float) -> Self:
        inner = self.times[(start < self.times) & (self.times < end)]
        times = np.concatenate([[start], inner, [end]])
        return type(self)(times, self.at(times))

    def shifted(self, seconds: float) -> Self:
        return type(self)(self.times + seconds, self.boxes)

    def hull(self) -> Box:
        """The box round its whole way."""
        corners = np.append(self.boxes[:, :2].min(axis=0), self.boxes[:, 2:].max(axis=0))
        left, top, right, bottom = corners.astype(float).round(3).tolist()
        return left, top, right, bottom

    def outline(self, start: float, end: float) -> list[tuple[float, float, float, float, float]]:
        """Rows of a time and a box, for as much of a span as it is in view."""
        start, end = max(start, self.times[0]), min(end, self.times[-1])
        part = self.during(start, end)
        rows = np.column_stack([part.times, part.boxes]).round(3).tolist()
        return list(map(tuple, rows)) if start < end else []

    def coincides_with(self, other: "Track") -> bool:
        """Whether they are of one thing: mostly in the same place, while both are in view."""
        start, end = max(self.times[0], other.times[0]), min(self.times[-1], other.times[-1])
        times = self.during(start, end).times
        return bool(np.median(box_iou(self.at(times), other.at(times))) > 0.5)


@dataclass(frozen=True, eq=False)
class Sightings:
    """The boxes of all a video's tracks, in order of time."""

    times: Floats = field(default_factory=lambda: np.zeros(0))
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    tracks: Indices = field(default_factory=lambda: np.zeros(0, np.intp))

    def by_track(self) -> dict[int, Track]:
        order = np.argsort(self.tracks, kind="stable")
        numbers, firsts = np.unique(self.tracks[order], return_index=True)
        rows = zip(numbers.tolist(), np.split(order, firsts[1:]), strict=False)
        return {number: Track(self.times[own], self.boxes[own]) for number, own in rows}

    @classmethod
    def of(cls, tracks: dict[int, Track]) -> Self:
        if not tracks:
            return cls()
        times = np.concatenate([track.times for track in tracks.values()])
        boxes = np.concatenate([track.boxes for track in tracks.values()])
        numbers = np.repeat(list(tracks), [len(track.times) for track in tracks.values()])
        order = np.argsort(times, kind="stable")
        return cls(times[order], boxes[order], numbers[order])


def is_inside(boxes: Floats) -> NDArray[np.bool_]:
    """For each side of each box, whether it is the thing's own, and not where the picture ends."""
    return np.asarray(np.abs(boxes - 0.5) < 0.5 - _BORDER)


def box_area(boxes: Floats) -> Floats:
    areas: Floats = (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1)
    return areas


def box_centre(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def shared_area(first: Floats, second: Floats) -> Floats:
    """Of boxes that broadcast together."""
    corners = np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]
    return box_area(np.concatenate(corners, axis=-1))


def box_iou(first: Floats, second: Floats) -> Floats:
    shared = shared_area(first, second)
    return shared / np.maximum(box_area(first) + box_area(second) - shared, 1e-9)
