"""A video's sound, in step with the times that a player shows."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from math import ceil
from pathlib import Path

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.stream import Disposition

from vidspan.core.spans import Floats
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.timing import Clock

_JITTER_SECONDS = 0.1  # timestamps that are off by less are not acted on
_EARLY_SECONDS = 2.0  # of a seek: decoders need a run-up, and sound may be stored ahead


def read_sound(path: Path, rate: int, seconds: float, duration: float) -> Iterator[Floats]:
    """Mono, in chunks of `seconds` that cover `duration`. Where there is no sound they are zero."""
    size = round(rate * seconds)
    with closing(read_track(path, 0, rate, "mono", size)) as chunks:
        yield from (chunk[0] for chunk in islice(chunks, ceil(round(rate * duration) / size)))


def read_track(
    path: Path,
    number: int,
    rate: int,
    layout: str,
    size: int,
    start: float = 0.0,
    duration: float | None = None,
) -> Generator[Floats]:
    """Chunks of shape (channels, size) from `start`, and then silence without end.

    `number` is a place in `tracks_of`. `duration` is as in `FrameReader.showing_from`.
    """
    silence = np.zeros((av.AudioLayout(layout).nb_channels, size), np.float32)
    chunk, first = silence.copy(), round(start * rate)
    with open_video(path) as video:
        if start > _EARLY_SECONDS and Clock(video).can_seek(duration):
            with suppress(av.FFmpegError):
                video.container.seek(int((start - _EARLY_SECONDS + video.origin) * av.time_base))
        frames = (
            frame for track in tracks_of(video)[number:][:1] for frame in _frames(video, track)
        )
        # An empty piece that lies ahead for ever brings out the silence.
        for place, samples in chain(_placed(video, frames, rate, layout), [(2**62, chunk[:, :0])]):
            while True:
                part = samples[:, max(first - place, 0) : max(first + size - place, 0)]
                offset = max(place - first, 0)
                chunk[:, offset : offset + part.shape[1]] = part
                if place + samples.shape[1] < first + size:
                    break
                yield np.nan_to_num(chunk, posinf=0, neginf=0)
                chunk, first = silence.copy(), first + size


def tracks_of(video: OpenVideo) -> list[AudioStream]:
    """Those that can be decoded. The one that a player would choose comes first."""
    tracks = [track for track in video.container.streams.audio if track.codec_context is not None]
    return sorted(tracks, key=lambda track: not track.disposition & Disposition.default)


def _placed(
    video: OpenVideo, frames: Iterator[AudioFrame], rate: int, layout: str
) -> Iterator[tuple[int, Floats]]:
    """Samples, each run with the number of its first. That may be negative, but never falls."""
    resampler, kind, place, offset = av.AudioResampler(), None, None, -video.origin
    for frame in frames:
        if (own := (frame.format.name, frame.layout.name, frame.rate)) != kind:
            resampler, kind = av.AudioResampler("fltp", layout, rate), own
        due = round((frame.time + offset) * rate) if frame.time is not None else place or 0
        if place is None or due > place + _JITTER_SECONDS * rate:
            place = due
        elif due < place - rate:  # a recording that was joined on brings its own clock
            offset += (place - due) / rate
        frame.pts = None
        for resampled in resampler.resample(frame):
            yield place, np.asarray(resampled.to_ndarray(), np.float32)
            place += resampled.samples


def _frames(video: OpenVideo, track: AudioStream) -> Iterator[AudioFrame]:
    """Reading the picture reports any damage."""
    with suppress(av.FFmpegError):
        for packet in video.packets(track):
            with suppress(av.FFmpegError):
                yield from packet.decode()
