"""A video's sound, in step with the times that a player shows."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.stream import Disposition

from vidspan.core.spans import Floats
from vidspan.media.container import OpenVideo, open_video

_JITTER_SECONDS = 0.1  # timestamps that are off by less are not acted on


def read_sound(path: Path, rate: int, seconds: float, duration: float) -> Iterator[Floats]:
    """Mono, in chunks of `seconds` that cover `duration`. Where there is no sound they are zero."""
    size, total = round(rate * seconds), round(rate * duration)
    chunk, first = np.zeros(size, np.float32), 0
    with open_video(path) as video:
        # An empty piece at the very end brings out the chunks that remain.
        for place, samples in chain(_placed(video, rate), [(total + size, chunk[:0])]):
            while first < total:
                part = samples[max(first - place, 0) : max(first + size - place, 0)]
                offset = max(place - first, 0)
                chunk[offset : offset + len(part)] = part
                if place + len(samples) < first + size:
                    break
                yield np.nan_to_num(chunk, posinf=0, neginf=0)
                chunk, first = np.zeros(size, np.float32), first + size
            else:
                return


def _placed(video: OpenVideo, rate: int) -> Iterator[tuple[int, Floats]]:
    """Samples, each run with the number of its first. That may be negative, but never falls."""
    resampler, kind, place, offset = av.AudioResampler(), None, None, -video.origin
    for frame in _frames(video):
        if (own := (frame.format.name, frame.layout.name, frame.rate)) != kind:
            resampler, kind = av.AudioResampler("flt", "mono", rate), own
        due = round((frame.time + offset) * rate) if frame.time is not None else place or 0
        if place is None or due > place + _JITTER_SECONDS * rate:
            place = due
        elif due < place - rate:  # a recording that was joined on brings its own clock
            offset += (place - due) / rate
        frame.pts = None
        for resampled in resampler.resample(frame):
            yield place, resampled.to_ndarray()[0]
            place += resampled.samples


def _frames(video: OpenVideo) -> Iterator[AudioFrame]:
    """Of the track that a player would choose. Reading the picture reports any damage."""
    tracks = [track for track in video.container.streams.audio if track.codec_context is not None]
    if tracks:
        track = max(tracks, key=lambda track: bool(track.disposition & Disposition.default))
        with suppress(av.FFmpegError):
            for packet in video.packets(track):
                with suppress(av.FFmpegError):
                    yield from packet.decode()
