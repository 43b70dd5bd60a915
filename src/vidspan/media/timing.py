"""Turning the timestamps that files really have into the times that a player shows."""

from collections.abc import Iterable, Iterator

from av.format import Flags
from av.video.frame import VideoFrame

from vidspan.media.container import OpenVideo

# In broadcast streams a longer leap forward is a reset of the clock, not a pause.
_LONGEST_PAUSE_SECONDS = 3600.0


class Clock:
    """Gives frames strictly rising times, in seconds from the start of the video."""

    def __init__(self, video: OpenVideo) -> None:
        stream, container_format = video.stream, video.container.format
        self._tick = stream.time_base or 0
        self._usual_length = float(1 / (stream.guessed_rate or stream.average_rate or 25))
        self._may_reset = Flags.ts_discont in Flags(container_format.flags)
        # AVI stores only the order of decoding, and FFmpeg's guess at the rest is out of order.
        self.by_decoding_time = container_format.name == "avi"
        self._knows_delay = not self.by_decoding_time
        self._claimed = video.claimed_duration or 0.0
        self._first_stamp = float((stream.start_time or 0) * self._tick)
        self._offset = -video.origin
        self._last: float | None = None
        self.end = 0.0  # when the latest frame stops being shown

    def can_seek(self, duration: float | None) -> bool:
        """Whether a frame's time can be known without reading all that comes before it.

        A clock that may reset did not, if its first and last stamps are the true `duration` apart.
        """
        return not self._may_reset or (duration is not None and abs(duration - self._claimed) < 1)

    def learn_delay(self, first_frames: Iterator[VideoFrame]) -> None:
        """Of the decoder, before a seek. Otherwise the first frame that is placed shows it."""
        if (first := next(first_frames, None)) and (stamp := self._stamp(first)) is not None:
            self._take_off_delay(stamp)

    def _take_off_delay(self, stamp: float) -> None:
        self._offset, self._knows_delay = self._offset - (stamp - self._first_stamp), True

    def times(self, frames: Iterable[VideoFrame]) -> Iterator[tuple[float, VideoFrame]]:
        held: VideoFrame | None = None
        for frame in frames:
            if held is not None:
                yield from self._place(held, self._stamp(frame))
            held = frame
        if held is not None:
            yield from self._place(held, None)

    def _stamp(self, frame: VideoFrame) -> float | None:
        ticks = frame.dts if self.by_decoding_time else frame.pts
        return None if ticks is None else float(ticks * self._tick)

    def _place(
        self, frame: VideoFrame, next_stamp: float | None
    ) -> Iterator[tuple[float, VideoFrame]]:
        stamp = self._stamp(frame)
        if stamp is None or self._is_stray(stamp, next_stamp):
            time = self.end
        else:
            if self._last is None and not self._knows_delay:
                self._take_off_delay(stamp)
            time = max(stamp + self._offset, 0.0)
            if self._was_reset(stamp + self._offset):
                self._offset, time = self.end - stamp, self.end
        time = round(time, 6)
        if self._last is None or time > self._last:
            self._last = time
            self.end = time + (float(frame.duration * self._tick) or self._usual_length)
            yield time, frame

    def _is_stray(self, stamp: float, next_stamp: float | None) -> bool:
        """A damaged timestamp: out of order, between two neighbours that are in order."""
        if self._last is None or next_stamp is None:
            return False
        time, following = stamp + self._offset, next_stamp + self._offset
        return self._last < following and not self._last - 1 < time < following + 1

    def _was_reset(self, time: float) -> bool:
        """Recordings joined byte by byte each bring their own clock; a player plays straight on."""
        if self._last is None:
            return False
        if self._may_reset:
            return not self._last - 0.5 < time < self._last + _LONGEST_PAUSE_SECONDS
        return time < self._last - 1
