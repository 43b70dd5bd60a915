"""Writing the audio of a cut as AAC, with every channel at its level."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from vidspan.core.spans import Floats
from vidspan.media.audio import read_track
from vidspan.media.metadata import Track

# The speaker layouts that AAC has, by the names that sources give them.
_SPEAKERS = {name: name for name in ("mono", "stereo", "3.0", "4.0", "5.0", "5.1", "7.1")}
_SPEAKERS |= {"1 channels": "mono", "2 channels": "stereo", "5.0(side)": "5.0", "5.1(side)": "5.1"}
# For any other channels, by their number. None has a subwoofer, of which AAC keeps only the bass.
_FULL_RANGE = ("mono", "stereo", "3.0", "quad", "5.0", "6.0", "7.0", "octagonal")
_BITS_PER_CHANNEL = 96_000  # per second
_CHUNK_SAMPLES = 8192


@dataclass(frozen=True)
class OutputTrack:
    number: int  # of the sources' track that it is made from
    like: Track
    layout: str
    channels: range | None = None  # those that it takes as they are, or None to remix them all


def output_tracks(sources: Sequence[Sequence[Track]]) -> Iterator[OutputTrack]:
    """Plans tracks that hold those of all the sources. One of over eight channels is split."""
    for number, each in enumerate(zip_longest(*sources)):
        if not (tracks := [track for track in each if track and track.channels]):
            continue
        widest = max(tracks, key=lambda track: track.channels)
        if all(track.layout in _SPEAKERS for track in tracks):
            yield OutputTrack(number, widest, _SPEAKERS[widest.layout])
            continue
        for first in range(0, widest.channels, len(_FULL_RANGE)):
            channels = range(first, widest.channels)[: len(_FULL_RANGE)]
            yield OutputTrack(number, widest, _FULL_RANGE[len(channels) - 1], channels)


def preview_tracks(sources: Sequence[Sequence[Track]]) -> list[OutputTrack]:
    first = next(output_tracks(sources), None)
    return [replace(first, layout="stereo", channels=None)] if first else []


class AudioWriter:
    def __init__(self, output: OutputContainer, track: OutputTrack) -> None:
        self._output, self._track = output, track
        self._rate = 44100 if track.like.rate == 44100 else 48000
        self._stream = output.add_stream("aac", self._rate, layout=track.layout)
        self._stream.bit_rate = _BITS_PER_CHANNEL * self._stream.channels
        self._stream.metadata.update(track.like.tags)
        self._written = 0  # samples
        self._chunks: Iterator[Floats] = iter(())
        self._leftover: Floats = np.zeros((0, 0), np.float32)

    def read_from(
        self,
        video: Path,
        tracks: Sequence[Track],
        start: float,
        duration: float | None,
        stack: ExitStack,
    ) -> None:
        """Starts on a video that has these `tracks`. `duration` is as in `read_track`."""
        track = self._track
        own = tracks[track.number] if track.number < len(tracks) else None
        is_raw = own and own.channels and (track.channels or own.layout not in _SPEAKERS)
        layout = own.layout if own and is_raw else track.layout
        read = read_track(video, track.number, self._rate, layout, _CHUNK_SAMPLES, start, duration)
        chunks = stack.enter_context(closing(read))
        self._chunks = map(self._placed, chunks) if is_raw else chunks
        self._leftover = self._leftover[:, :0]

    def write_until(self, seconds: float) -> None:
        while (count := round(seconds * self._rate) - self._written) > 0:
            samples = self._leftover if self._leftover.size else next(self._chunks)
            self._leftover = samples[:, count:]
            samples = np.ascontiguousarray(samples[:, :count], np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", self._track.layout)
            frame.rate, frame.time_base = self._rate, Fraction(1, self._rate)
            frame.pts = self._written
            self._output.mux(self._stream.encode(frame))
            self._written += frame.samples

    def finish(self) -> None:
        self._output.mux(self._stream.encode())

    def _placed(self, samples: Floats) -> Floats:
        """Puts channels that are for no known speakers in order, or for a preview mixes them."""
        if (channels := self._track.channels) is None:
            mixed = samples.sum(axis=0, keepdims=True) / np.sqrt(len(samples))
            return np.repeat(mixed, self._stream.channels, axis=0)
        taken = samples[channels.start : channels.stop]
        return np.pad(taken, ((0, len(channels) - len(taken)), (0, 0)))
