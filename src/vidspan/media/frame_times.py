"""The times of a video's frames, read from its packets where that is exact, as it is quicker."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import av
from av.format import Flags

from vidspan.media.container import OpenVideo, open_video
from vidspan.media.frames import FrameReader
from vidspan.media.metadata import VideoMetadata
from vidspan.media.timing import Clock

_REORDERED = 16  # frames at most, between the order of decoding and that of showing


def frame_times(
    path: Path, metadata: VideoMetadata, start: float, end: float, duration: float
) -> list[float]:
    """From the frame on screen at `start` to the first after `end`, or else the video's end."""
    with open_video(path) as video:
        times = packet_times(video, metadata, start, end, duration)
    if times is None:
        times = []
        with closing(FrameReader(path).frames_from(start, duration)) as frames:
            for frame in frames:
                times.append(frame.time)
                if frame.time > end:
                    break
    return times if times and times[-1] > end else [*times, duration]


def packet_times(
    video: OpenVideo, metadata: VideoMetadata, start: float, end: float, duration: float | None
) -> list[float] | None:
    """As `frame_times`, without the video's end. None if only decoding can tell."""
    clock, flags = Clock(video), Flags(video.container.format.flags)
    # Each field of an interlaced frame may have a packet of its own.
    if metadata.is_interlaced or clock.by_decoding_time or Flags.no_timestamps in flags:
        return None
    margin = 1.0
    with suppress(av.FFmpegError, LookupError):
        while clock.can_seek(duration):  # ever earlier, as a seek may land late
            video.seek(start - margin if margin < start else -1)
            times = sorted(set(_read(video, end)))
            if times and (times[0] <= start - 0.5 or margin >= start):
                return times[max(bisect_right(times, start) - 1, 0) : bisect_right(times, end) + 1]
            if margin >= start:
                break
            margin *= 4
    return None


def _read(video: OpenVideo, end: float) -> Iterator[float]:
    later, origin = 0, video.origin
    for packet in video.packets(video.stream):
        if packet.size and not packet.is_discard:
            if packet.pts is None:
                raise LookupError
            yield (time := round(max(float(packet.pts * packet.time_base) - origin, 0), 6))
            if (later := later + (time > end)) > _REORDERED:
                return
