"""Lazy decoding of video packets."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import av
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from vidspan.core.limits import MAX_FRAME_PIXELS
from vidspan.media.colour import with_matrix


class Decoder:
    """Decodes queued packets on demand. Iteration can stop and resume."""

    def __init__(
        self, stream: VideoStream, on_damage: Callable[[], None], threads: int = 0
    ) -> None:
        """`threads=0` means one per core. Each thread adds one packet of read-ahead."""
        self._codec, self._on_damage = stream.codec_context, on_damage
        self._codec.thread_type, self._codec.thread_count = "AUTO", threads
        self._codec.options = {"max_pixels": str(MAX_FRAME_PIXELS)}  # the size can change midway
        self._packets: deque[tuple[Packet[VideoStream] | None, bool]] = deque()
        self._frames: deque[VideoFrame] = deque()

    def send(self, packet: "Packet[VideoStream] | None", *, is_needed: bool = True) -> None:
        """Queues a packet, or None to flush. An unneeded frame is decoded only as a reference."""
        self._packets.append((packet, is_needed))

    def reset(self) -> None:
        """Drops all queued packets, frames and codec state, as for a seek."""
        self._packets.clear()
        self._frames.clear()
        self._codec.flush_buffers()

    def peek(self) -> VideoFrame | None:
        while self._packets and not self._frames:
            packet, is_needed = self._packets.popleft()
            self._codec.skip_frame = "DEFAULT" if is_needed else "NONREF"
            try:
                self._frames += map(with_matrix, self._codec.decode(packet))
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
            self.send(packet)
            yield from self
