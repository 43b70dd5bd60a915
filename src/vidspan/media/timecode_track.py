"""Reads the description of a QuickTime timecode track, which FFmpeg does not pass on."""

import os
import struct
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import BinaryIO, NamedTuple

from vidspan.media.container import OpenVideo

_WAY_TO_DESCRIPTIONS = b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"
# After the count of entries: the first one's kind, flags, time scale and frame duration.
_DESCRIPTION = struct.Struct(">8x4x4s8x4xIII")


class TimecodeTrack(NamedTuple):
    rate: Fraction  # its own, which for fast video is often half of the video's
    first_frame: int


def read_timecode_track(video: OpenVideo) -> TimecodeTrack | None:
    if not (video.container.format.name.startswith("mov") and video.container.streams.data):
        return None
    with video.path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        for index, description in enumerate(_contents(file, 0, size, _WAY_TO_DESCRIPTIONS)):
            if len(description) == _DESCRIPTION.size:
                kind, _, scale, duration = _DESCRIPTION.unpack(description)
                if kind == b"tmcd" and scale and duration:
                    return TimecodeTrack(Fraction(scale, duration), _first_frame(video, index))
    return None


def _first_frame(video: OpenVideo, index: int) -> int:
    tracks = [stream for stream in video.container.streams.data if stream.index == index]
    packets = islice(video.packets(*tracks), len(tracks))
    return int.from_bytes(b"".join(map(bytes, packets))[:4])


def _contents(file: BinaryIO, start: int, end: int, way: tuple[bytes, ...]) -> Iterator[bytes]:
    """Yields the first bytes of each box that is nested as `way` says."""
    while start + 8 <= end:
        file.seek(start)
        size, kind, body = int.from_bytes(file.read(4)), file.read(4), start + 8
        if size == 1:  # it has 64 bits
            size, body = int.from_bytes(file.read(8)), body + 8
        stop = min(start + size, end) if size >= 8 else end
        if kind == way[0] and way[1:]:
            yield from _contents(file, body, stop, way[1:])
        elif kind == way[0]:
            yield file.read(_DESCRIPTION.size)
        start = stop
