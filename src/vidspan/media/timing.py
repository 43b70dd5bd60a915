"""Converting container timestamps to playback times."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

from av.format import Flags
from av.packet import Packet
from av.video.frame import VideoFrame

from vidspan.media.container import OpenVideo

# In broadcast streams a longer jump forward is a timestamp reset, not a pause.
_MAX_PAUSE_SECONDS = 3600.0


class Clock:
    """Assigns frames strictly increasing times, in seconds from the start of the video."""

    def __init__(self, video: OpenVideo) -> None:
        stream, container_format = video.stream, video.container.format
        self._tick = stream.time_base or 0
        self._frame_seconds = float(1 / video.rate)
        self._may_reset = Flags.ts_discont in Flags(container_format.flags)
        # AVI stores only the order of decoding, and FFmpeg's guess at the rest is out of order.
        self.by_decoding_time = container_format.name == "avi"
        self._knows_delay = not self.by_decoding_time
        self._header_duration = video.header_duration or 0.0
        self._first_stamp = float((stream.start_time or 0) * self._tick)
        self._offset = -video.origin
        self._last: float | None = None
        self.end = 0.0  # when the latest frame stops being shown

    def can_seek(self, duration: float | None) -> bool:
        """Whether a frame's time can be known without reading all that comes before it.

        Timestamps did not reset if the first and last are the true `duration` apart.
        """
        return not self._may_reset or (
            duration is not None and abs(duration - self._header_duration) < 1
        )

    def is_continuous(self, packets: Iterable["Packet[Any]"]) -> bool:
        """Whether the timestamps never reset. Packets are read only for formats that allow it."""
        if not self._may_reset:
            return True
        stamps = (float(packet.dts * self._tick) for packet in packets if packet.dts is not None)
        return all(_follows(stamp, before) for before, stamp in pairwise(stamps))

    def measure_delay(self, first_frames: Iterator[VideoFrame]) -> None:
        """Measures the decoder's delay before a seek. Without one, `times` does it."""
        if (first := next(first_frames, None)) and (stamp := self._stamp(first)) is not None:
            self._subtract_delay(stamp)

    def _subtract_delay(self, stamp: float) -> None:
        self._offset, self._knows_delay = self._offset - (stamp - self._first_stamp), True

    def times(self, frames: Iterable[VideoFrame]) -> Iterator[tuple[float, VideoFrame]]:
        for frame, following in pairwise(chain(frames, [None])):
            assert frame is not None  # only `following` can be
            time = self._time(self._stamp(frame), self._stamp(following) if following else None)
            if self._last is None or time > self._last:
                self._last = time
                self.end = time + self._duration(frame)
                yield time, frame

    def _duration(self, frame: VideoFrame) -> float:
        stated = float(frame.duration * self._tick)
        # FFmpeg fills in one tick where a file states neither durations nor a rate.
        return stated if stated > min(self._frame_seconds / 2, 0.001) else self._frame_seconds

    def _stamp(self, frame: VideoFrame) -> float | None:
        ticks = frame.dts if self.by_decoding_time else frame.pts
        return None if ticks is None else float(ticks * self._tick)

    def _time(self, stamp: float | None, next_stamp: float | None) -> float:
        if stamp is None or self._is_outlier(stamp, next_stamp):
            return round(self.end, 6)
        if self._last is None and not self._knows_delay:
            self._subtract_delay(stamp)
        if self._was_reset(stamp + self._offset):
            self._offset = self.end - stamp
            return round(self.end, 6)
        return round(max(stamp + self._offset, 0.0), 6)

    def _is_outlier(self, stamp: float, next_stamp: float | None) -> bool:
        """Whether a timestamp is corrupt: out of order between two neighbours that are in order."""
        if self._last is None or next_stamp is None:
            return False
        time, following = stamp + self._offset, next_stamp + self._offset
        return self._last < following and not self._last - 1 < time < following + 1

    def _was_reset(self, time: float) -> bool:
        """Whether timestamps restarted, as in concatenated recordings. Players play straight on."""
        if self._last is None:
            return False
        if self._may_reset:
            return not _follows(time, self._last)
        return time < self._last - 1


def _follows(time: float, before: float) -> bool:
    return before - 0.5 < time < before + _MAX_PAUSE_SECONDS
