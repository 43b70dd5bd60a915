"""The decoding half of encoding a video: watch every frame cheaply, and pass on a few."""

import copy
import math
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from vidspan.core.spans import Floats
from vidspan.encoders.change import THUMBNAIL, cell_differences
from vidspan.encoders.sampling import Sampler
from vidspan.media.frames import FrameReader
from vidspan.media.pictures import Framing, Pixels

_CHANGE_STEPS_PER_SECOND = 4
_LONGEST_STRETCH_SECONDS = 5.0  # so that still footage also shows progress and can be resumed
_STRETCHES_AHEAD = 16


@dataclass(frozen=True)
class Stretch:
    """What was seen since the stretch before, up to and including the frame at `time`."""

    start: float
    time: float
    picture: Pixels | None  # that frame, if it is to be encoded
    change: Floats  # (steps, 3): time, whole and local, as in PictureChange
    sampler: Sampler  # as it was after that frame


def scan(reader: FrameReader, framing: Framing, resumed: Sampler | None) -> Generator[Stretch]:
    """Decodes on a thread of its own, a bounded way ahead of the caller.

    With a `resumed` sampler, the reader must start at the last frame that the sampler saw.
    """
    stretches = _stretches(reader, framing, resumed)
    decoder = ThreadPoolExecutor(1, thread_name_prefix="vidspan-decoder")
    try:
        ahead = deque(decoder.submit(next, stretches, None) for _ in range(_STRETCHES_AHEAD))
        while (stretch := ahead.popleft().result()) is not None:
            ahead.append(decoder.submit(next, stretches, None))
            yield stretch
    finally:
        decoder.shutdown(cancel_futures=True)
        stretches.close()


def _stretches(
    reader: FrameReader, framing: Framing, resumed: Sampler | None
) -> Generator[Stretch]:
    sampler, previous, start = copy.copy(resumed), None, 0.0
    greatest: dict[int, tuple[float, float, float]] = {}  # the greatest change in each step
    for frame, following in pairwise(chain(reader, [None])):
        assert frame is not None
        thumbnail = frame.picture(THUMBNAIL)
        if previous is None:
            previous, start = thumbnail, frame.time
            if resumed:
                continue
        else:
            cells, previous = cell_differences(previous, thumbnail), thumbnail
            step, whole = int(frame.time * _CHANGE_STEPS_PER_SECOND), float(cells.mean())
            if step not in greatest or whole > greatest[step][1]:
                greatest[step] = (frame.time, whole, float(cells.max()))

        sampler = sampler or Sampler.starting_with(thumbnail, frame.time)
        wanted = sampler.wants(thumbnail, frame.time, following.time if following else math.inf)
        if wanted or following is None or frame.time - start >= _LONGEST_STRETCH_SECONDS:
            picture = frame.picture(framing) if wanted else None
            change = np.array(list(greatest.values())).reshape(-1, 3)
            yield Stretch(start, frame.time, picture, change, copy.copy(sampler))
            start, greatest = frame.time, {}
