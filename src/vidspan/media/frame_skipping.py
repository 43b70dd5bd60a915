"""Frame skipping: decoding less of a large video without leaving long gaps.

Non-reference frames are skipped, and so are the frames just before a keyframe. A second decoder
starts on that keyframe while the first waits, so the first can resume if the content turns out
to have changed in between.

What is skipped depends only on a GOP and the keyframe after it, so reading from any keyframe
yields the same frames as reading from the start.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from av.packet import Packet
from av.video.frame import PictureType, VideoFrame
from av.video.stream import VideoStream

from vidspan.core.machine import usable_cores
from vidspan.media.container import OpenVideo
from vidspan.media.decoding import Decoder
from vidspan.media.images import ImageSpec, Pixels, Renderer

_MIN_JUMP_SECONDS = 0.4  # a decoder reads some frames ahead, so a shorter one saves nothing
_NEAR_SECONDS = 0.2  # frames this close count as neighbours
_MIN_PIXELS_PER_SECOND = 7e6  # 640 by 480 at 23 fps; below that, decoding costs little
_BRIEF_SECONDS = 0.055  # 16 such frames, the most that encoders chain, last under a second
_MAX_GOP_PACKETS = 300
_MIN_THREADS = 4  # threads wait for each other's reference frames, so fewer leave cores idle
_MAX_THREADS = 8  # each reads a frame further ahead, which a jump then wastes

_Gop = list["Packet[VideoStream]"]


@dataclass(frozen=True)
class FrameSkipping:
    longest_jump: float  # seconds from one decoded frame to the next
    image_spec: ImageSpec  # of the images passed to `needs_decoding`
    # Takes a keyframe, a later frame and the next keyframe. Returns whether to decode the frames
    # between the last two after all.
    needs_decoding: Callable[[Pixels, Pixels, Pixels], bool] | None


def is_worth_skipping(video: OpenVideo) -> bool:
    stream = video.stream
    rate = min(stream.average_rate or video.rate, video.rate)
    return stream.width * stream.height * rate >= _MIN_PIXELS_PER_SECOND


class FrameSkipper:
    def __init__(
        self,
        videos: tuple[OpenVideo, OpenVideo],
        skipping: FrameSkipping,
        on_damage: Callable[[], None],
        on_jump: Callable[[VideoFrame], None],
    ) -> None:
        """`videos` is one file opened twice, which gives two decoders with the same settings.

        `on_jump` gets each frame that follows a jump, before it is yielded.
        """
        video, threads = videos[0], min(max(usable_cores() // 2, _MIN_THREADS), _MAX_THREADS)
        self._tick, self._origin = float(video.stream.time_base or 0), video.origin
        self._skipping, self._renderer, self._on_jump = skipping, Renderer(video), on_jump
        self._decoder, self._spare = (Decoder(v.stream, on_damage, threads) for v in videos)

    def frames(self, packets: Iterable["Packet[VideoStream]"]) -> Iterator[VideoFrame]:
        previous: _Gop = []
        for gop in _gops(packets):
            if _has_pts(previous) and _has_pts(gop) and gop[0].is_keyframe:
                yield from self._skip_to(gop, previous[0])
            else:
                yield from self._continue(gop)
            previous = gop
        self._decoder.send(None)
        yield from self._decoder

    def _continue(self, gop: _Gop) -> Iterator[VideoFrame]:
        yield from self._decoder
        self._send(self._decoder, gop)

    def _skip_to(self, gop: _Gop, opening: "Packet[VideoStream]") -> Iterator[VideoFrame]:
        """Yields the frames before `gop`, possibly skipping the end of the GOP at `opening`."""
        begin, end = self._seconds(opening), self._seconds(gop[0])
        far_enough = max(begin, end - self._skipping.longest_jump)
        first = None
        for frame in self._decoder:
            yield frame
            time = self._seconds(frame)
            if time >= begin:
                first = first or frame
            if first and time >= far_enough:
                if end - time >= _MIN_JUMP_SECONDS and (key := self._try_keyframe(gop)):
                    yield from self._jump(first, frame, key)
                    return
                break
        yield from self._continue(gop)

    def _try_keyframe(self, gop: _Gop) -> VideoFrame | None:
        """Decodes the GOP's keyframe. None if decoding cannot start there (intra refresh)."""
        self._spare.reset()
        # Frames that are shown before the keyframe may reference skipped frames.
        self._send(self._spare, [p for p in gop if self._seconds(p) >= self._seconds(gop[0])])
        key = self._spare.peek()
        is_clean = key and key.pict_type == PictureType.I and not key.is_corrupt
        return key if key and is_clean and key.pts == gop[0].pts else None

    def _jump(self, first: VideoFrame, last: VideoFrame, key: VideoFrame) -> Iterator[VideoFrame]:
        if needs_decoding := self._skipping.needs_decoding:
            spec = self._skipping.image_spec
            opening, seen, target = (self._renderer.render(f, spec) for f in (first, last, key))
            if needs_decoding(opening, seen, target):
                self._decoder.send(None)
                for frame in self._decoder:
                    yield (last := frame)
                    if not needs_decoding(opening, self._renderer.render(last, spec), target):
                        break
        if self._seconds(key) - self._seconds(last) > _NEAR_SECONDS:
            self._on_jump(key)
        self._decoder, self._spare = self._spare, self._decoder

    def _send(self, decoder: Decoder, gop: _Gop) -> None:
        needed = self._needed(gop) if _has_pts(gop) else [True] * len(gop)
        for packet, is_needed in zip(gop, needed, strict=True):
            decoder.send(packet, is_needed=is_needed)

    def _needed(self, gop: _Gop) -> list[bool]:
        """Marks the packets that must be decoded: long frames, such as slides, and the last."""
        times = sorted(map(self._seconds, gop))
        brief = {time for time, following in pairwise(times) if following - time <= _BRIEF_SECONDS}
        # Keyframes too: the AV1 decoder keeps whichever setting it starts with.
        return [packet.is_keyframe or self._seconds(packet) not in brief for packet in gop]

    def _seconds(self, timed: "Packet[VideoStream] | VideoFrame") -> float:
        return round((timed.pts or 0) * self._tick - self._origin, 6)


def _gops(packets: Iterable["Packet[VideoStream]"]) -> Iterator[_Gop]:
    """Groups packets into GOPs. Each starts with a keyframe, unless the previous one was full."""
    gop: _Gop = []
    for packet in packets:
        if gop and (packet.is_keyframe or len(gop) == _MAX_GOP_PACKETS):
            yield gop
            gop = []
        gop.append(packet)
    if gop:
        yield gop


def _has_pts(gop: _Gop) -> bool:
    return bool(gop) and all(packet.pts is not None for packet in gop)
