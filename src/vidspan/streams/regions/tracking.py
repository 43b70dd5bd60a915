"""Links foreground blobs into tracks, and chooses the crops to encode along each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.media.images import Region
from vidspan.streams.regions.detector import Detection

_MAX_GAP_SECONDS = 0.6  # for which a track may go unseen
_REACH = 0.12  # of the frame, by which a blob may have left its last box
_MIN_SECONDS, _MIN_MINOR_SECONDS = 0.7, 1.7  # of a track
_MINOR_SHARE = 0.4  # of the foreground
_MIN_PEAK_AREA = 0.004  # of the frame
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


class _Blob(NamedTuple):
    start: float
    end: float
    box: Floats
    area: float
    share: float  # of its frame's foreground
    crowd: int  # the number of blobs in its frame


def choose_crops(detections: Sequence[Detection], interval: float) -> list[Crop]:
    """Returns crops in order of time. A new track gets one every `interval` seconds."""
    tracks = list(filter(_is_significant, _tracks(detections)))
    crops = (crop for n, track in enumerate(tracks) for crop in _crops(track, n, interval))
    return sorted(crops, key=lambda crop: crop.time)


def padded(box: Floats, aspect: float) -> Region:
    """The region to encode for a box, in a frame whose width is `aspect` times its height."""
    frame = np.array([aspect, 1.0])
    sides = np.maximum((box[2:] - box[:2]) * frame * _MARGIN, _MIN_SIDE * frame.min())
    size = np.minimum(np.maximum(sides, sides.max() / _MAX_SQUASH) / frame, 1)
    corner = ((box[:2] + box[2:] - size) / 2).clip(0, 1 - size)
    return Region(*corner.tolist(), *size.tolist())


def _tracks(detections: Sequence[Detection]) -> list[list[_Blob]]:
    tracks, live = list[list[_Blob]](), list[list[_Blob]]()
    for start, end, boxes, areas in detections:
        free, live = [track for track in live if start - track[-1].end <= _MAX_GAP_SECONDS], []
        for box, area in zip(boxes, areas, strict=True):  # the largest chooses first
            overlaps = [_overlap(box, track[-1].box) for track in free]
            if max(overlaps, default=0) > 0:
                live.append(free.pop(int(np.argmax(overlaps))))
            else:
                tracks.append([])
                live.append(tracks[-1])
            live[-1].append(_Blob(start, end, box, area, area / areas.sum(), len(areas)))
        live += free
    return tracks


def _is_significant(track: list[_Blob]) -> bool:
    """False for flicker, and for a limb that parts from its body for a moment."""
    is_minor = np.mean([blob.share for blob in track]) < _MINOR_SHARE
    shortest = _MIN_MINOR_SECONDS if is_minor else _MIN_SECONDS
    is_large = max(blob.area for blob in track) >= _MIN_PEAK_AREA
    return is_large and track[-1].end - track[0].start >= shortest


def _overlap(box: Floats, other: Floats) -> float:
    sides = np.minimum(box[2:], other[2:]) - np.maximum(box[:2], other[:2]) + _REACH
    return float(sides.clip(min=0).prod())


def _crops(track: list[_Blob], number: int, interval: float) -> Iterator[Crop]:
    first, start = 0, track[0].start
    for stop, blob in enumerate(track, 1):
        # In a crowd the tracks share the budget, so that a busy street costs no more than one car.
        age = (start - track[0].start) / interval
        due = interval * min(1 + age / _AGE_PER_INTERVAL, _MAX_INTERVALS) * blob.crowd
        is_due = blob.end - start >= due - 1e-3 and track[-1].end - blob.end >= due / 2
        if is_due or stop == len(track):
            blobs = track[first:stop]
            # The largest view, as at a track's ends the thing is half out of the frame.
            weights = 2 - np.linspace(-1, 1, len(blobs)) ** 2
            best = blobs[int(np.argmax(weights * [one.area for one in blobs]))]
            yield Crop(start, blob.end, best.start, best.box, number)
            first, start = stop, blob.end
