"""Decodes a video, measures frame change on thumbnails, and selects the frames to encode."""

import copy
import math
from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from vidspan.core.prefetch import prefetch
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.images import ImageSpec, Pixels
from vidspan.streams.frames.change import THUMBNAIL, cell_differences
from vidspan.streams.frames.sampling import Sampler
from vidspan.streams.samples import Sample
from vidspan.streams.spec import FrameWatcher

_CHANGE_STEPS_PER_SECOND = 4
_MAX_SEGMENT_SECONDS = 5.0  # so that still footage also shows progress and can be resumed
_PREFETCH_FRAMES = 4
_PREFETCH_SEGMENTS = 64  # enough to keep decoding while the encoder loads


@dataclass(frozen=True)
class Segment:
    """The scan since the previous segment, up to and including the frame at `time`."""

    start: float
    time: float
    images: list[Pixels]  # the sample to encode, if any
    change: Floats  # (steps, 3): time, whole and local, as in FrameChange
    sampler: Sampler  # as it was after that frame


def scan(
    reader: FrameReader,
    image_spec: ImageSpec,
    quality: Quality,
    resumed: Sampler | None,
    watchers: Collection[FrameWatcher] = (),
) -> Generator[Segment]:
    """Yields segments, with decoding and sampling on a prefetching thread each.

    With a `resumed` sampler, the reader must start at the last frame that the sampler saw.
    """
    with closing(prefetch(iter(reader), _PREFETCH_FRAMES)) as frames:
        thumbnails = with_thumbnails(frames, reader, watchers)
        segments = _segments(thumbnails, reader, image_spec, quality, resumed)
        yield from prefetch(segments, _PREFETCH_SEGMENTS)


def with_thumbnails(
    frames: Iterable[Frame], reader: FrameReader, watchers: Collection[FrameWatcher]
) -> Iterator[tuple[Frame, Pixels]]:
    for frame in frames:
        thumbnail = frame.image(THUMBNAIL)
        for watcher in watchers:
            watcher.watch(frame.time, thumbnail)
        yield frame, thumbnail
    for watcher in watchers:
        watcher.finish(reader.duration)


def _segments(
    frames: Iterator[tuple[Frame, Pixels]],
    reader: FrameReader,
    image_spec: ImageSpec,
    quality: Quality,
    resumed: Sampler | None,
) -> Generator[Segment]:
    sampler, previous, start = copy.copy(resumed), None, 0.0
    greatest: dict[int, tuple[float, float, float]] = {}  # the greatest change in each step
    for current, following in pairwise(chain(frames, [None])):
        assert current is not None
        frame, thumbnail = current
        if previous is None:
            previous, start = (frame.time, thumbnail), frame.time
            if resumed:
                continue
        else:
            for time, whole, local in _changes(*previous, frame, thumbnail):
                step = int(time * _CHANGE_STEPS_PER_SECOND)
                if step not in greatest or whole > greatest[step][1]:
                    greatest[step] = (time, whole, local)
            previous = frame.time, thumbnail

        sampler = sampler or Sampler.starting_with(thumbnail, frame.time)
        # The last frame is shown until the video ends. It is due anyway if no other was encoded.
        end = reader.duration if sampler.encoded_at > -math.inf else math.inf
        next_time = following[0].time if following else end
        wanted = sampler.wants(quality, thumbnail, frame.time, next_time)
        if wanted or following is None or frame.time - start >= _MAX_SEGMENT_SECONDS:
            images = Sample([frame]).render(image_spec) if wanted else []
            change = np.array(list(greatest.values())).reshape(-1, 3)
            yield Segment(start, frame.time, images, change, copy.copy(sampler))
            start, greatest = frame.time, {}


def _changes(
    then: float, before: Pixels, frame: Frame, thumbnail: Pixels
) -> list[tuple[float, float, float]]:
    """Returns (time, whole, local) rows. Change over skipped frames is spread, so it is no cut."""
    cells, times = cell_differences(before, thumbnail), [frame.time]
    if frame.follows_skip:
        steps = math.ceil((frame.time - then) * _CHANGE_STEPS_PER_SECOND)
        cells, times = cells / (2 * steps), np.linspace(then, frame.time, steps + 1)[1:].tolist()
    return [(time, float(cells.mean()), float(cells.max())) for time in times]
