"""The decoding half of encoding a video: watch the frames cheaply, and pass on a few."""

import copy
import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from vidspan.core.ahead import read_ahead
from vidspan.core.quality import Quality
from vidspan.core.spans import Floats
from vidspan.encoders.change import THUMBNAIL, cell_differences
from vidspan.encoders.sampling import Sampler
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.pictures import Framing, Pixels

_CHANGE_STEPS_PER_SECOND = 4
_LONGEST_STRETCH_SECONDS = 5.0  # so that still footage also shows progress and can be resumed
_FRAMES_AHEAD = 4
_STRETCHES_AHEAD = 64  # enough to go on while the encoder is loaded


@dataclass(frozen=True)
class Stretch:
    """What was seen since the stretch before, up to and including the frame at `time`."""

    start: float
    time: float
    picture: Pixels | None  # that frame, if it is to be encoded
    change: Floats  # (steps, 3): time, whole and local, as in PictureChange
    sampler: Sampler  # as it was after that frame


def scan(
    reader: FrameReader, framing: Framing, quality: Quality, resumed: Sampler | None
) -> Generator[Stretch]:
    """Decodes on one thread and watches on another, a bounded way ahead of the caller.

    With a `resumed` sampler, the reader must start at the last frame that the sampler saw.
    """
    with closing(read_ahead(iter(reader), _FRAMES_AHEAD)) as frames:
        stretches = _stretches(frames, reader, framing, quality, resumed)
        yield from read_ahead(stretches, _STRETCHES_AHEAD)


def _stretches(
    frames: Iterator[Frame],
    reader: FrameReader,
    framing: Framing,
    quality: Quality,
    resumed: Sampler | None,
) -> Generator[Stretch]:
    sampler, previous, start = copy.copy(resumed), None, 0.0
    greatest: dict[int, tuple[float, float, float]] = {}  # the greatest change in each step
    for frame, following in pairwise(chain(frames, [None])):
        assert frame is not None
        thumbnail = frame.picture(THUMBNAIL)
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
        wanted = sampler.wants(quality, thumbnail, frame.time, following.time if following else end)
        if wanted or following is None or frame.time - start >= _LONGEST_STRETCH_SECONDS:
            picture = frame.picture(framing) if wanted else None
            change = np.array(list(greatest.values())).reshape(-1, 3)
            yield Stretch(start, frame.time, picture, change, copy.copy(sampler))
            start, greatest = frame.time, {}


def _changes(
    then: float, before: Pixels, frame: Frame, thumbnail: Pixels
) -> list[tuple[float, float, float]]:
    """Time, whole and local. The motion during a jump is spread over it, so as not to be a cut."""
    cells, times = cell_differences(before, thumbnail), [frame.time]
    if frame.follows_a_jump:
        steps = math.ceil((frame.time - then) * _CHANGE_STEPS_PER_SECOND)
        cells, times = cells / (2 * steps), np.linspace(then, frame.time, steps + 1)[1:].tolist()
    return [(time, float(cells.mean()), float(cells.max())) for time in times]
