"""Decoding less of a large video, while leaving no long stretch of it unseen.

Two things are left out: frames that no other frame is predicted from, and the frames just before a
key frame. A second decoder starts on that key frame while the first waits, so the first can still
go on if something turns out to have happened in between.

What is left out depends only on a run of packets and the key frame after it, so reading from any
key frame gives the same frames as reading from the start.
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
from vidspan.media.pictures import Framing, Pixels, Renderer

_SHORTEST_JUMP_SECONDS = 0.4  # a decoder reads some frames ahead, so a shorter one saves nothing
_NEAR_SECONDS = 0.2  # frames this close count as neighbours
_LEAST_PIXELS_PER_SECOND = 7e6  # 640 by 480 at 23 frames; below that, decoding costs little
_BRIEF_SECONDS = 0.055  # 16 such frames, the most that encoders chain, last under a second
_MOST_PACKETS_HELD = 300
_MOST_THREADS = 8  # each reads a frame further ahead, which a jump then wastes

_Run = list["Packet[VideoStream]"]


@dataclass(frozen=True)
class Skimming:
    longest_jump: float  # seconds from one decoded frame to the next
    framing: Framing  # of the pictures that the next field takes
    # Of a key frame, a later frame and the next key frame: whether to see what lies between the
    # last two after all.
    needs_a_look: Callable[[Pixels, Pixels, Pixels], bool] | None


def is_worth_skimming(video: OpenVideo) -> bool:
    stream = video.stream
    rate = stream.average_rate or stream.guessed_rate or 0
    return stream.width * stream.height * rate >= _LEAST_PIXELS_PER_SECOND


class Skimmer:
    def __init__(
        self,
        videos: tuple[OpenVideo, OpenVideo],
        skimming: Skimming,
        on_damage: Callable[[], None],
        on_jump: Callable[[VideoFrame], None],
    ) -> None:
        """`videos` is one file opened twice, which gives two decoders with the same settings.

        `on_jump` gets each frame that follows a jump, before it is given out.
        """
        video, threads = videos[0], min(max(usable_cores() // 2, 1), _MOST_THREADS)
        self._tick, self._origin = float(video.stream.time_base or 0), video.origin
        self._skimming, self._renderer, self._on_jump = skimming, Renderer(video), on_jump
        self._decoder, self._spare = (Decoder(v.stream, on_damage, threads) for v in videos)

    def frames(self, packets: Iterable["Packet[VideoStream]"]) -> Iterator[VideoFrame]:
        previous: _Run = []
        for run in _runs(packets):
            if _is_timed(previous) and _is_timed(run) and run[0].is_keyframe:
                yield from self._approach(run, previous[0])
            else:
                yield from self._carry_on(run)
            previous = run
        self._decoder.give(None)
        yield from self._decoder

    def _carry_on(self, run: _Run) -> Iterator[VideoFrame]:
        yield from self._decoder
        self._give(self._decoder, run)

    def _approach(self, run: _Run, opening: "Packet[VideoStream]") -> Iterator[VideoFrame]:
        """The frames before `run`, of which those from `opening` on may be cut short."""
        begin, end = self._seconds(opening), self._seconds(run[0])
        far_enough = max(begin, end - self._skimming.longest_jump)
        first = None
        for frame in self._decoder:
            yield frame
            time = self._seconds(frame)
            if time >= begin:
                first = first or frame
            if first and time >= far_enough:
                if end - time >= _SHORTEST_JUMP_SECONDS and (key := self._try_key_frame(run)):
                    yield from self._jump(first, frame, key)
                    return
                break
        yield from self._carry_on(run)

    def _try_key_frame(self, run: _Run) -> VideoFrame | None:
        """None if decoding cannot start here, as where a picture is refreshed a strip at a time."""
        self._spare.restart()
        # Frames that are shown before the key frame may be predicted from those left out.
        self._give(self._spare, [p for p in run if self._seconds(p) >= self._seconds(run[0])])
        key = self._spare.peek()
        is_whole = key and key.pict_type == PictureType.I and not key.is_corrupt
        return key if key and is_whole and key.pts == run[0].pts else None

    def _jump(self, first: VideoFrame, last: VideoFrame, key: VideoFrame) -> Iterator[VideoFrame]:
        if needs_a_look := self._skimming.needs_a_look:
            framing = self._skimming.framing
            opening, seen, goal = (self._renderer.render(f, framing) for f in (first, last, key))
            if needs_a_look(opening, seen, goal):
                self._decoder.give(None)
                for frame in self._decoder:
                    yield (last := frame)
                    if not needs_a_look(opening, self._renderer.render(last, framing), goal):
                        break
        if self._seconds(key) - self._seconds(last) > _NEAR_SECONDS:
            self._on_jump(key)
        self._decoder, self._spare = self._spare, self._decoder

    def _give(self, decoder: Decoder, run: _Run) -> None:
        needed = self._needed(run) if _is_timed(run) else [True] * len(run)
        for packet, is_needed in zip(run, needed, strict=True):
            decoder.give(packet, is_needed=is_needed)

    def _needed(self, run: _Run) -> list[bool]:
        """Frames that are shown for long, as slides are, and the last."""
        times = sorted(map(self._seconds, run))
        brief = {time for time, then in pairwise(times) if then - time <= _BRIEF_SECONDS}
        # Key frames too: the AV1 decoder keeps whichever setting it starts with.
        return [packet.is_keyframe or self._seconds(packet) not in brief for packet in run]

    def _seconds(self, timed: "Packet[VideoStream] | VideoFrame") -> float:
        return round((timed.pts or 0) * self._tick - self._origin, 6)


def _runs(packets: Iterable["Packet[VideoStream]"]) -> Iterator[_Run]:
    """Each starts with a key frame, unless the one before it was full."""
    run: _Run = []
    for packet in packets:
        if run and (packet.is_keyframe or len(run) == _MOST_PACKETS_HELD):
            yield run
            run = []
        run.append(packet)
    if run:
        yield run


def _is_timed(run: _Run) -> bool:
    return bool(run) and all(packet.pts is not None for packet in run)
