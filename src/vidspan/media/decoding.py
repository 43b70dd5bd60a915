"""Packets to frames, on demand."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import av
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidspan.core.limits import MAX_FRAME_PIXELS


class Decoder:
    """Iterating decodes only as many of the given packets as it must, and may go on later."""

    def __init__(
        self, stream: VideoStream, on_damage: Callable[[], None], threads: int = 0
    ) -> None:
        """0 threads is one for each core. Each thread makes it read one packet further ahead."""
        self._codec, self._on_damage = stream.codec_context, on_damage
        self._codec.thread_type, self._codec.thread_count = "AUTO", threads
        self._codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}  # the size can change midway
        self._packets: deque[tuple[Packet[VideoStream] | None, bool]] = deque()
        self._frames: deque[VideoFrame] = deque()

    def give(self, packet: "Packet[VideoStream] | None", *, is_needed: bool = True) -> None:
        """None ends the stream. A frame that is not needed is decoded only if others use it."""
        self._packets.append((packet, is_needed))

    def restart(self) -> None:
        """Forgets everything, as for a seek."""
        self._packets.clear()
        self._frames.clear()
        self._codec.flush_buffers()

    def peek(self) -> VideoFrame | None:
        while self._packets and not self._frames:
            packet, is_needed = self._packets.popleft()
            self._codec.skip_frame = "DEFAULT" if is_needed else "NONREF"
            try:
                self._frames += self._codec.decode(packet)
            except av.FFmpegError:
                self._on_damage()
        return self._frames[0] if self._frames else None

    def __iter__(self) -> Iterator[VideoFrame]:
        while (frame := self.peek()) is not None:
            if self._frames.popleft().is_corrupt:
                self._on_damage()
            yield frame

    def decode(self, packets: "Iterable[Packet[VideoStream] | None]") -> Iterator[VideoFrame]:
        for packet in packets:
            self.give(packet)
            yield from self
