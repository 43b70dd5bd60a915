"""Cuts the utterances out of a video's audio channels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.encoders.audio.voice import MAX_STEPS, RATE, STEP, amplified, utterances
from vidspan.media.audio import read_channels

_CHUNK_STEPS = 7500  # four minutes, which bounds the memory
_MARGIN_STEPS = 10  # round an utterance, for the soft sounds at its ends
_SECONDS = STEP / RATE  # of a step


class Clip(NamedTuple):
    """An utterance with a margin."""

    start: float  # seconds into the video
    samples: Floats
    voiced: Floats  # the start of each step that has a voice, in seconds from `start`


def clips_in(
    video: Path, start: float, duration: float, report: Report
) -> Iterator[tuple[int, Clip]]:
    """Yields each utterance, with its channel."""
    offset, carried = 0, None
    done = defaultdict[int, int](lambda: int(start / _SECONDS))  # steps, of each channel
    taken = defaultdict[int, int](int)  # likewise with the margin, which no two clips may share
    for chunk in read_channels(video, RATE, _CHUNK_STEPS * _SECONDS, duration):
        channels = chunk if carried is None else np.hstack([carried, chunk])
        # An utterance that starts after the cut may go on in the next chunk, so it waits.
        length = channels.shape[1] // STEP
        cut = length if (offset + length + 2) * _SECONDS >= duration else length - MAX_STEPS
        firsts = [max(done[channel] - offset, 0) for channel in range(len(channels))]
        louder = amplified(channels)
        for channel, steps in utterances(louder, firsts):
            if steps[0] < cut:
                first = max(int(steps[0]) - _MARGIN_STEPS, taken[channel] - offset, 0)
                stop = int(steps[-1]) + _MARGIN_STEPS
                samples = louder[channel, first * STEP : stop * STEP].copy()
                voiced = (steps - first) * _SECONDS
                yield channel, Clip((offset + first) * _SECONDS, samples, voiced)
                done[channel], taken[channel] = offset + int(steps[-1]) + 1, offset + stop
        carried, offset = channels[:, cut * STEP :], offset + cut
        report(offset * _SECONDS)
