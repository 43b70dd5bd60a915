"""Reading a video's audio, aligned with playback time."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, islice
from math import ceil
from pathlib import Path

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.stream import Disposition

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.timing import Clock

_JITTER_SECONDS = 0.1  # smaller timestamp errors are ignored
_SILENCE = 1e-4  # of full scale
_SAME_CHANNEL = 0.999  # a correlation; any less, and a quiet voice could be in only one of them
_SEEK_MARGIN = 2.0  # seconds; decoders need a pre-roll, and audio may be stored early


def read_audio(path: Path, rate: int, seconds: float, duration: float) -> Iterator[Floats]:
    """Yields mono chunks of `seconds` that cover `duration`, with zeros where there is no audio."""
    size = round(rate * seconds)
    with closing(read_track(path, 0, rate, "mono", size, 0.0, None)) as chunks:
        yield from (chunk[0] for chunk in islice(chunks, ceil(round(rate * duration) / size)))


def read_channels(path: Path, rate: int, seconds: float, duration: float) -> Iterator[Floats]:
    """Yields chunks of every channel of every track, as (channels, samples), up to `duration`.

    Silent channels are zeros, and so are those that repeat an earlier one, even in opposite phase.
    """
    with open_video(path) as video:
        layouts = {n: t.layout.name for n, t in enumerate(audio_tracks(video)) if t.channels}
    size, total = round(rate * seconds), round(rate * duration)
    with ExitStack() as stack:
        tracks = [
            stack.enter_context(closing(read_track(path, number, rate, layout, size, 0.0, None)))
            for number, layout in layouts.items()
        ]
        for first, chunks in zip(range(0, total, size), zip(*tracks, strict=True), strict=False):
            channels = np.concatenate(chunks)[:, : total - first]
            is_audible = np.abs(channels).max(axis=1) > _SILENCE
            unit = l2_normalise(channels)
            is_copy = np.tril(np.abs(unit @ unit.T) * is_audible > _SAME_CHANNEL, -1).any(axis=1)
            yield channels * (is_audible & ~is_copy)[:, None]


def read_track(
    path: Path, track: int, rate: int, layout: str, size: int, start: float, duration: float | None
) -> Generator[Floats]:
    """Yields chunks of shape (channels, size) from `start`, and then endless silence.

    `track` is an index into `audio_tracks`. `duration` is as in `FrameReader.frames_from`.
    """
    silence = np.zeros((av.AudioLayout(layout).nb_channels, size), np.float32)
    chunk, first = silence.copy(), round(start * rate)
    with open_video(path) as video:
        if start > _SEEK_MARGIN and Clock(video).can_seek(duration):
            with suppress(av.FFmpegError):
                video.seek(start - _SEEK_MARGIN)
        streams = audio_tracks(video)[track : track + 1]
        frames = (frame for stream in streams for frame in _frames(video, stream))
        end = 2**62, chunk[:, :0]  # an empty block in the far future, to pad with silence
        for position, samples in chain(_resample(video, frames, rate, layout), [end]):
            while True:
                part = samples[:, max(first - position, 0) : max(first + size - position, 0)]
                offset = max(position - first, 0)
                chunk[:, offset : offset + part.shape[1]] = part
                if position + samples.shape[1] < first + size:
                    break
                yield np.nan_to_num(chunk, posinf=0, neginf=0)
                chunk, first = silence.copy(), first + size


def audio_tracks(video: OpenVideo) -> list[AudioStream]:
    """The decodable audio tracks, with the default one first."""
    tracks = [track for track in video.container.streams.audio if track.codec_context is not None]
    return sorted(tracks, key=lambda track: not track.disposition & Disposition.default)


def _resample(
    video: OpenVideo, frames: Iterator[AudioFrame], rate: int, layout: str
) -> Iterator[tuple[int, Floats]]:
    """Yields (first sample's index, samples). The index may be negative, but never decreases."""
    resampler, previous, position, offset = av.AudioResampler(), None, None, -video.origin
    for frame in frames:
        if (current := (frame.format.name, frame.layout.name, frame.rate)) != previous:
            resampler, previous = av.AudioResampler("fltp", layout, rate), current
        expected = round((frame.time + offset) * rate) if frame.time is not None else position or 0
        if position is None or expected > position + _JITTER_SECONDS * rate:
            position = expected
        elif expected < position - rate:  # timestamps restart in a concatenated recording
            offset += (position - expected) / rate
        frame.pts = None
        for resampled in resampler.resample(frame):
            yield position, np.asarray(resampled.to_ndarray(), np.float32)
            position += resampled.samples


def _frames(video: OpenVideo, track: AudioStream) -> Iterator[AudioFrame]:
    """Decodes a track, skipping errors. Damage is reported when the video stream is read."""
    with suppress(av.FFmpegError):
        for packet in video.packets(track):
            with suppress(av.FFmpegError):
                yield from packet.decode()
