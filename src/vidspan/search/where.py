"""Where a thing is and which way it moves: `--zone` and `--moving`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, bridged, runs
from vidspan.core.tracks import Box, Sightings, Track, box_area, box_centre, is_inside

# Each direction's axis (across, down, and the logarithm of size), and its sign there.
DIRECTIONS = {
    "left": (0, -1),
    "right": (0, 1),
    "up": (1, -1),
    "down": (1, 1),
    "closer": (2, 1),
    "away": (2, -1),
}
# These say what the options mean. `docs/guides/cameras.md` states them.
_STEP_SECONDS, _MIN_SECONDS, _PAUSE_SECONDS = 0.25, 0.5, 2.0
_SIDE_SECONDS = 1.0  # before and after a time, over which its speed is measured
_MIN_SPEEDS = (0.1, 0.1, 0.02)  # on each axis: in sizes a second, and in growth a second
_MIN_DISTANCES = (1.0, 1.0, 0.18)  # in sizes, and in growth
_MIN_SHARE = 0.5  # of the speed on the other axis, so that a diagonal counts for both
_STEADY_SIGHTINGS = 11  # of which a size is the median


@dataclass(frozen=True)
class Where:
    zone: Box | None = None
    moving: str | None = None

    def __bool__(self) -> bool:
        return bool(self.zone or self.moving)

    def narrowed(self, regions: Regions) -> Regions:
        """Keeps the stretches of tracks that pass, each as a track of its own."""
        crops, spans, numbers = list[int](), [np.zeros((0, 2))], list[int]()
        ways = dict[int, Track]()
        for number, extent in regions.extents.items():
            own = np.flatnonzero(regions.tracks == number)
            for start, end in self.stretches(regions.ways[number], *extent).tolist():
                clipped = regions.spans[own].clip(start, end)
                is_within = clipped[:, 1] > clipped[:, 0]
                crops += own[is_within].tolist()
                spans.append(clipped[is_within])
                numbers += [len(ways)] * is_within.sum()
                ways[len(ways)] = regions.ways[number].during(start, end)
        return replace(
            regions.with_crops(np.array(crops, np.intp)),
            spans=np.vstack(spans),
            tracks=np.array(numbers, np.intp),
            sightings=Sightings.of(ways),
        )

    def stretches(self, track: Track, start: float, end: float) -> Floats:
        """The spans in which a track passes, from its `start` to its `end`."""
        edges = np.linspace(start, end, int(np.ceil((end - start) / _STEP_SECONDS)) + 1)
        times = (edges[:-1] + edges[1:]) / 2
        passes = _is_in(self.zone, track.at(times)) if self.zone else np.ones(len(times), bool)
        if self.moving:
            passes &= _is_moving(self.moving, track, times)
        spans = bridged(edges[runs(passes)], _PAUSE_SECONDS)
        return spans[np.diff(spans)[:, 0] >= _MIN_SECONDS - 1e-6]


def _is_in(zone: Box, boxes: Floats) -> NDArray[np.bool_]:
    """By its middle or its feet, as a zone may be drawn round a door or on the floor."""
    left, top, right, bottom = zone
    across, middle = box_centre(boxes).T
    is_across = (left <= across) & (across <= right)
    return np.asarray(is_across & (top <= boxes[:, 3]) & (middle <= bottom))


def _is_moving(direction: str, track: Track, times: Floats) -> NDArray[np.bool_]:
    axis, sign = DIRECTIONS[direction]
    speeds = _speeds(track, times)
    ahead = sign * speeds[:, axis]
    is_under_way = ahead >= _MIN_SPEEDS[axis]
    if axis < 2:
        is_under_way &= ahead >= _MIN_SHARE * np.abs(speeds[:, 1 - axis])
    # Swaying and a box that shakes are no movement, so each run must get somewhere.
    is_moving, pause = np.zeros(len(times), bool), _PAUSE_SECONDS / _STEP_SECONDS
    for start, stop in bridged(runs(is_under_way).astype(float), pause).astype(int):
        is_moving[start:stop] = ahead[start:stop].sum() * _STEP_SECONDS >= _MIN_DISTANCES[axis]
    return is_moving


def _speeds(track: Track, times: Floats) -> Floats:
    """On each axis, (times, 3)."""
    first, last = ((times + s).clip(*track.times[[0, -1]]) for s in (-_SIDE_SECONDS, _SIDE_SECONDS))
    before, after = track.at(first), track.at(last)
    size = np.sqrt(np.maximum(box_area(before), box_area(after)).clip(min=1e-6))
    shift = (box_centre(after) - box_centre(before)) / size[:, None]
    # Only growth that width and height share counts, as a thing that is hidden in part loses one.
    growths = [np.subtract(*np.interp([last, first], track.times, s)) for s in _log_sizes(track)]
    both = np.array(growths or [np.zeros(len(times))])
    growth = both.min(axis=0).clip(min=0) + both.max(axis=0).clip(max=0)
    return np.asarray(np.column_stack([shift, growth]) / np.maximum(last - first, 1e-6)[:, None])


def _log_sizes(track: Track) -> Iterator[Floats]:
    """Its width and its height at each sighting, unless the picture's edge always cuts them off."""
    from scipy import ndimage

    is_seen = is_inside(track.boxes)
    for axis in (0, 1):
        if (is_whole := is_seen[:, axis] & is_seen[:, axis + 2]).any():
            sizes = track.boxes[is_whole, axis + 2] - track.boxes[is_whole, axis]
            steady = ndimage.median_filter(sizes, _STEADY_SIGHTINGS, mode="nearest")
            yield np.interp(track.times, track.times[is_whole], np.log(steady.clip(min=1e-3)))
