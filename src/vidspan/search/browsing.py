"""What a video holds before any query: its shots in chapters, or a still camera's day of tracks."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats
from vidspan.core.tracks import Kind
from vidspan.models import signals
from vidspan.search.recordings import recordings_in
from vidspan.search.scope import Scope
from vidspan.streams.candidate import Candidate, Chain, Video
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.regions.joining import continued
from vidspan.streams.regions.stored import unpack_regions
from vidspan.streams.regions.stream import RegionStream
from vidspan.streams.spec import IndexOptions

_STILL_SHARE = 0.9  # of a video, from which one still shot makes it a camera's
_HOUR, _DAY = 3600.0, 24 * 3600.0


class Item(NamedTuple):
    moment: Candidate
    kind: Kind | None = None  # of a track


def outline(scope: Scope, video: Video, options: IndexOptions) -> list[list[Item]]:
    """A group for each chapter. For a video that is one still shot, one for each hour."""
    regions = _regions(scope, video, options)
    if np.diff(regions.shots).max(initial=0) >= _STILL_SHARE * video.duration:
        return _day_of_tracks(scope, video, options)
    index = scope.video(video).index(FrameStream(options))
    features = unpack_frames(index.read(next(iter(index.videos))))
    shots = signals.shots(features)
    items = [Item(Candidate(video, start, end, 0.0, ("seen",))) for start, end in shots.tolist()]
    bounds = _chapter_starts(features, shots)
    return [items[first:stop] for first, stop in zip(bounds, [*bounds[1:], None], strict=True)]


def _chapter_starts(video: VideoFeatures, shots: Floats) -> list[int]:
    """Joins the neighbours that look most alike, by Ward's rule, until there are few groups."""
    means = np.array([video.embeddings[video.clips_during(shot)].mean(axis=0) for shot in shots])
    sums, starts = list(means), list(range(len(shots) + 1))

    def cost(left: int) -> float:
        ours, theirs = np.diff(starts[left : left + 3])
        gap = sums[left] / ours - sums[left + 1] / theirs
        return float(gap @ gap * ours * theirs / (ours + theirs))

    costs = [cost(left) for left in range(len(shots) - 1)]
    while len(sums) > max(math.isqrt(len(shots) // 2), 1):
        left = int(np.argmin(costs))
        sums[left] = sums[left] + sums.pop(left + 1)
        del starts[left + 1], costs[left]
        for beside in {left - 1, left} & {*range(len(costs))}:
            costs[beside] = cost(beside)
    return starts[:-1]


def _day_of_tracks(scope: Scope, video: Video, options: IndexOptions) -> list[list[Item]]:
    """Those of the video's recording, on its date. Without a clock, in the 24 hours round it."""
    recordings, started = recordings_in(scope, options), video.recording.time_at(0)
    before = _DAY / 2
    if started:
        before = (started - started.replace(hour=0, minute=0, second=0)).total_seconds()
    earlier = list(recordings.leading_to(video.path, before))
    later = recordings.following(video.path, _DAY - before - video.duration)
    files = [video_at(scope, path, options) for path in (*reversed(earlier), video.path, *later)]
    chain = Chain(files)
    parts = [_regions(scope, file, options) for file in files]
    regions = continued(parts, np.array(chain.edges[:-1]))

    items = []
    for number, (start, end) in sorted(regions.extents.items(), key=lambda track: track[1]):
        crops = np.flatnonzero(regions.tracks == number)
        middle = crops[len(crops) // 2]  # at its ends a thing is half out of the picture
        moment = Candidate(
            video=files[0],
            start=round(start, 6),
            end=round(min(end, chain.edges[-1]), 6),
            score=0.0,
            matched=("seen",),
            chain=chain if files[1:] else None,
            track=regions.ways[number],
            peak=float(regions.spans[middle].mean()),
        )
        items.append(Item(moment.in_its_best_file(), Kind(regions.kinds[middle])))

    def hour(item: Item) -> float:
        clock = item.moment.video.recording.time_at(item.moment.start)
        return clock.hour if clock else (item.moment.start - item.moment.bounds[0]) // _HOUR

    return [list(group) for _, group in groupby(items, hour)]


def video_at(scope: Scope, path: str, options: IndexOptions) -> Video:
    (video,) = scope.at(path).index(FrameStream(options)).videos.values()
    return video


def _regions(scope: Scope, video: Video, options: IndexOptions) -> Regions:
    index = scope.index(RegionStream(options))
    key = index.key_of(video.content)
    return Regions() if key is None else unpack_regions(index.read(key).arrays)
