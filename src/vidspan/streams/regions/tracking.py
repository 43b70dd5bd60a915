"""Links observations into tracks, with the linear assignment tracker of Jaqaman et al. (2008)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.core.tracks import Kind, box_area, is_inside, shared_area
from vidspan.streams.regions.motion import Look
from vidspan.streams.regions.observing import BOX, COLOURS, CONFIDENCE, IS_MOVING, KIND, LOOK

# A link costs how far its ends are from where each is heading, in units of the thing's size, and
# these. They were chosen on generated scenes, and checked on real cameras.
_PER_COLOUR, _PER_SECOND_UNSEEN, _OTHER_KIND = 1.5, 0.3, 2.0
_PER_RESHAPING = 0.3  # for one side of a box that moves otherwise than its opposite
_WITHOUT_COURSE = 0.5  # times the distance, if it is not known where either is heading
_TURN = 0.4  # for a link that suits no course, as when a walker stops or turns
_MAX_COST = 3.0
_MAX_NEXT_COST = 1.5  # from one look to the next. A dearer link competes with those across gaps.
_MAX_UNSEEN_LOOKS = 8
_COURSE_LOOKS = 3  # over which a course is measured
_MAX_SECONDS = 4.0  # for which it is taken to hold
_MAX_SECONDS_AT_AN_EDGE = 1.0
_UNMOVED = 0.1  # of its size. Only a thing that is found where it was may be unseen for longer.
_PASSES = 3
_DEBRIS_LOOKS = 3

_MIN_SECONDS = 0.7  # of a track; what is briefer is flicker
_SURE = 0.9  # the detector's mean confidence, without which a thing must move to count
_MIN_OTHER_AREA = 0.004  # of the frame


Sides = list[float]  # left, top, right and bottom


class _Course(NamedTuple):
    """Where a thing is and how it moves, by several looks. One box may be cut by an occlusion."""

    sides: Sides
    speeds: Sides


@dataclass
class _Point:
    """An observation, in plain numbers: the cost of each pair is computed in Python."""

    look: int
    start: float
    end: float
    box: Sides
    is_seen: list[bool]  # for each side: false where the picture ends
    size: float
    kind: int
    colours: list[float]
    course_before: _Course | None = None
    course_after: _Course | None = None


def link(observations: Floats, looks: Sequence[Look]) -> list[Floats]:
    """Returns each track's observations, in order of time. All must be of one shot."""
    points = [_point(row, looks[int(row[LOOK])]) for row in observations]
    tracks = _linked(points, list(range(len(points))), closes_gaps=False)
    # Each pass measures courses along the last one's tracks, which tell apart things that cross.
    for number in range(_PASSES):
        for track in tracks:
            _measure_courses([points[n] for n in track])
        if number:
            tracks = [track for track in tracks if not _is_debris(track, observations)]
        tracks = _linked(points, sorted(chain(*tracks)), closes_gaps=True)
    real = (_without_ghosts(observations[track]) for track in tracks)
    return [track for track in real if len(track) and _is_significant(track, looks)]


def kind_of(track: Floats) -> Kind:
    """The detector misses a thing at times, but seldom names one that is not there for long."""
    votes = np.bincount(track[:, KIND].astype(int), track[:, CONFIDENCE], len(Kind))
    return Kind(int(votes.argmax())) if votes.max() >= len(track) / 4 else Kind.OTHER


def _point(row: Floats, look: Look) -> _Point:
    return _Point(
        look=int(row[LOOK]),
        start=look.time,
        end=look.end,
        box=row[BOX].tolist(),
        is_seen=is_inside(row[BOX]).tolist(),
        size=math.sqrt(max(box_area(row[BOX]).item(), 1e-6)),
        kind=int(row[KIND]),
        colours=row[COLOURS].tolist(),
    )


def _linked(points: list[_Point], numbers: list[int], *, closes_gaps: bool) -> list[list[int]]:
    """Splits the numbers of some points, which are in order of their looks, into tracks."""
    if not numbers:
        return []
    import networkx  # these two take a second to import
    from laptrack import LapTrack

    def cost(earlier: Floats, later: Floats) -> float:
        return _cost(points[int(earlier[0])], points[int(later[0])])

    tracker = LapTrack(
        metric=cost,
        cutoff=_MAX_NEXT_COST if closes_gaps else _MAX_COST,
        track_start_cost=_MAX_COST / 2,
        track_end_cost=_MAX_COST / 2,
        gap_closing_metric=cost,
        gap_closing_cutoff=_MAX_COST if closes_gaps else False,
        gap_closing_max_frame_count=_MAX_UNSEEN_LOOKS + 1,
        segment_start_cost=_MAX_COST / 2,
        segment_end_cost=_MAX_COST / 2,
    )
    looks = [points[number].look for number in numbers]
    firsts = np.searchsorted(looks, np.arange(looks[0], looks[-1] + 1))
    by_look = np.split(np.array(numbers, float)[:, None], firsts[1:])
    tracks = networkx.weakly_connected_components(tracker.predict(by_look))
    return sorted(sorted(numbers[firsts[look] + n] for look, n in track) for track in tracks)


def _cost(earlier: _Point, later: _Point) -> float:
    seconds = min(later.start - earlier.start, _MAX_SECONDS)
    unseen = later.start - earlier.end
    before, after = earlier.course_before, later.course_after
    here, there = before.sides if before else earlier.box, after.sides if after else later.box
    is_seen = [a and b for a, b in zip(earlier.is_seen, later.is_seen, strict=True)]

    def miss(speeds: Sides) -> float:
        errors = [b - a - seconds * speed for a, b, speed in zip(here, there, speeds, strict=True)]
        return _distance(errors, is_seen)

    steps = [b - a for a, b in zip(earlier.box, later.box, strict=True)]
    size = max(earlier.size, later.size)
    distance = _WITHOUT_COURSE * _distance(steps, is_seen) / size
    # One thing may leave by an edge, and another come in there.
    is_at_an_edge = not all(a or b for a, b in zip(earlier.is_seen, later.is_seen, strict=True))
    is_lost = unseen > (_MAX_SECONDS_AT_AN_EDGE if is_at_an_edge else _MAX_SECONDS)
    if is_lost and math.hypot(*steps) > _UNMOVED * size:
        return math.inf
    if misses := [miss(course.speeds) for course in (before, after) if course]:
        distance = min(sum(misses) / len(misses) / size, distance + _TURN)
    is_other_kind = earlier.kind != later.kind and Kind.OTHER not in (earlier.kind, later.kind)
    return (
        distance
        + _PER_COLOUR * math.dist(earlier.colours, later.colours) / math.sqrt(2)
        + _PER_SECOND_UNSEEN * min(unseen, _MAX_SECONDS)
        + _OTHER_KIND * is_other_kind
    )


def _distance(errors: Sides, is_seen: list[bool]) -> float:
    """Of a thing that enters or leaves, only one side shows its movement."""
    shifts, reshaping = [], 0.0
    for pair in ((0, 2), (1, 3)):
        known = [errors[side] for side in pair if is_seen[side]] or [errors[side] for side in pair]
        shifts.append(sum(known) / len(known))
        reshaping += abs(known[0] - known[-1])
    return math.hypot(*shifts) + _PER_RESHAPING * reshaping


def _measure_courses(track: list[_Point]) -> None:
    times, boxes = np.array([p.start for p in track]), np.array([p.box for p in track])
    is_seen = np.array([point.is_seen for point in track])
    steps = np.diff(boxes, axis=0) / np.diff(times)[:, None]
    # A side that is out of the picture moves as its opposite does.
    steps = np.where(is_seen[1:] & is_seen[:-1], steps, np.roll(steps, 2, axis=1))

    def course(at: int, first: int, last: int) -> _Course | None:
        if first == last:
            return None
        speeds, near = np.median(steps[first:last], axis=0), slice(first, last + 1)
        carried = boxes[near] + np.outer(times[at] - times[near], speeds)
        return _Course(np.median(carried, axis=0).tolist(), speeds.tolist())

    for at, point in enumerate(track):
        point.course_before = course(at, max(at - _COURSE_LOOKS, 0), at)
        point.course_after = course(at, at, min(at + _COURSE_LOOKS, len(track) - 1))


def _is_debris(track: list[int], observations: Floats) -> bool:
    """Whether it is brief, and always lies within others: where things cross, boxes multiply."""

    def is_overlapped(row: Floats) -> bool:
        first, stop = np.searchsorted(observations[:, LOOK], [row[LOOK], row[LOOK] + 1])
        shared = shared_area(row[BOX], observations[first:stop, BOX]).sum()  # with itself too
        return bool(shared > 1.3 * box_area(row[BOX]))

    return len(track) <= _DEBRIS_LOOKS and all(map(is_overlapped, observations[track]))


def _without_ghosts(track: Floats) -> Floats:
    """Drops the blobs at its start that have not moved.

    In a short file, someone who stands still is part of the background, so their place differs
    from it before they come.
    """
    is_real = (track[:, KIND] != Kind.OTHER) | (track[:, IS_MOVING] > 0)
    return track[np.logical_or.accumulate(is_real)]


def _is_significant(track: Floats, looks: Sequence[Look]) -> bool:
    own = [looks[int(number)] for number in track[:, LOOK]]
    if sum(look.end - look.time for look in own) < _MIN_SECONDS:
        return False
    if kind_of(track) == Kind.OTHER:
        return bool(box_area(track[:, BOX]).max() >= _MIN_OTHER_AREA)
    return bool(track[:, CONFIDENCE].mean() >= _SURE or track[:, IS_MOVING].mean() > 0.5)
