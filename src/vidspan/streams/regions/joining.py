"""Joins the regions of footage that runs on without a break, so that tracks cross the joins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, as_spans
from vidspan.core.tracks import Kind, Sightings, Track, box_area, box_centre

_NEAR_SECONDS = 1.5  # of a join, within which a track may be lost and found again
_SPEED_SECONDS = 1.0
_MAX_MISS = 1.0  # of a thing's size, between where it should be and where it is


def continued(parts: Sequence[Regions], offsets: Floats) -> Regions:
    """As `Regions.joined`, with the shots and tracks that meet at a join made one."""
    regions = Regions.joined(parts, offsets)
    shots = list[list[float]]()
    for start, end in regions.shots.tolist():
        is_at_join = np.isclose(offsets, start, rtol=0, atol=0.1).any()
        if is_at_join and shots and start - shots[-1][1] < _NEAR_SECONDS:
            start = shots.pop()[0]
        shots.append([start, end])

    spans, earliest = regions.spans.copy(), np.arange(regions.tracks.max(initial=-1) + 1)
    for earlier, later in _links(regions, offsets[1:]):
        earliest[later] = earliest[earlier]
        is_last = (regions.tracks == earlier) & (spans[:, 1] == regions.extents[earlier][1])
        spans[is_last, 1] = regions.extents[later][0]
    seen, tracks = regions.sightings, earliest[regions.tracks]
    kinds = np.full(len(earliest), Kind.UNKNOWN)
    np.maximum.at(kinds, tracks, regions.kinds)  # the detector may name it in only some files
    return replace(
        regions,
        shots=as_spans(shots),
        spans=spans,
        tracks=tracks,
        kinds=kinds[tracks],
        sightings=Sightings(seen.times, seen.boxes, earliest[seen.tracks]),
    )


def _links(regions: Regions, joins: Floats) -> list[tuple[int, int]]:
    """Pairs the tracks that end at each join with those that start there, in order of time."""
    if not regions.extents:
        return []
    from scipy.optimize import linear_sum_assignment

    numbers = np.array(list(regions.extents))
    starts, ends = np.array(list(regions.extents.values())).T
    kinds = dict(zip(regions.tracks.tolist(), regions.kinds.tolist(), strict=True))

    def cost(earlier: int, later: int) -> float:
        is_other_kind = len({kinds[earlier], kinds[later]} - {Kind.OTHER}) > 1
        return _MAX_MISS if is_other_kind else _miss(regions.ways[earlier], regions.ways[later])

    links, linked = dict[int, int](), set[int]()
    for join in joins + 1e-6:
        # A very short file's tracks lie near two joins, but each end has one link.
        ending = [
            n for n in numbers[(join - _NEAR_SECONDS < ends) & (ends <= join)] if n not in links
        ]
        is_starting = (join - 2e-6 <= starts) & (starts < join + _NEAR_SECONDS)
        starting = [number for number in numbers[is_starting] if number not in linked]
        misses = [[cost(earlier, later) for later in starting] for earlier in ending]
        costs = np.reshape(misses, (len(ending), len(starting))).clip(max=_MAX_MISS)
        for row, column in zip(*linear_sum_assignment(costs), strict=True):
            if costs[row, column] < _MAX_MISS:
                links[ending[row]] = starting[column]
                linked.add(starting[column])
    return list(links.items())


def _miss(earlier: Track, later: Track) -> float:
    """How far apart their ends are, beyond what either's speed explains, and in size."""
    lost, found = earlier.times[-1], later.times[0]
    before = earlier.at(np.array([lost - _SPEED_SECONDS, lost]))
    after = later.at(np.array([found, found + _SPEED_SECONDS]))
    step = box_centre(after[0]) - box_centre(before[1])
    speeds = np.vstack([np.diff(box_centre(each), axis=0) for each in (before, after)])
    distance = np.linalg.norm(step - speeds / _SPEED_SECONDS * (found - lost), axis=1).min()
    sizes = np.sqrt(box_area(np.array([before[1], after[0]])).clip(min=1e-6))
    return float(distance / sizes.mean() + abs(np.log(sizes[0] / sizes[1])))
