"""Streaming decoding, one frame at a time, that continues past damage."""

import math
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, dropwhile
from pathlib import Path

import av
from av.packet import Packet
from av.video.frame import VideoFrame

from vidspan.core.errors import UnusableVideoError
from vidspan.media.container import OpenVideo, check_duration, open_video
from vidspan.media.decoding import Decoder
from vidspan.media.frame_skipping import FrameSkipper, FrameSkipping, is_worth_skipping
from vidspan.media.images import WHOLE_FRAME, ImageSpec, Orientation, Pixels, Region, Renderer
from vidspan.media.timing import Clock

_SEEK_MARGIN = 1.0  # seconds; frames next to a keyframe may reference the previous GOP
_RESUME_MARGINS = (_SEEK_MARGIN, 4.0, 16.0)  # a broadcast stream seeks to any frame, key or not
_MAX_GAP_SECONDS = 3.0  # shorter gaps are decoded through instead of seeking
_MAX_READ_FAILURES = 100  # in a row; a demuxer that fails without advancing would loop forever


@dataclass(frozen=True)
class Frame:
    time: float  # seconds, as a player shows them
    follows_skip: bool  # the frames just before it were skipped
    decoded: VideoFrame
    pixel_aspect: float
    _renderer: Renderer

    def image(self, spec: ImageSpec, region: Region = WHOLE_FRAME) -> Pixels:
        """The frame as a viewer would see it: upright RGB of shape (height, width, 3)."""
        return self._renderer.render(self.decoded, spec, region, self.aspect)

    @property
    def orientation(self) -> Orientation:
        return self._renderer.orientation(self.decoded)

    @property
    def size(self) -> tuple[float, float]:
        """Its width and height as a viewer would see it: upright, and in square pixels."""
        width, height = self.decoded.width * self.pixel_aspect, self.decoded.height
        return (height, width) if self.orientation.transpose else (width, height)

    @property
    def aspect(self) -> float:
        width, height = self.size
        return width / height


class FrameReader:
    """Reads a video's frames in presentation order, from the one at time `start`.

    With `skipping`, some frames of a large video are skipped.
    `duration` and `damage` are final only after the last frame: headers are not trusted.
    """

    def __init__(
        self, path: Path, start: float = 0.0, skipping: FrameSkipping | None = None
    ) -> None:
        self._path, self._start, self._skipping = path, start, skipping
        self._after_jumps: deque[VideoFrame] = deque(maxlen=2)  # the clock reads one frame ahead
        self._read_until = 0.0  # seconds, over all streams
        self.duration = 0.0
        self.damage = ""

    def __iter__(self) -> Iterator[Frame]:
        for margin in _RESUME_MARGINS if self._start > 0 else ():
            frames = self._frames(max(self._start - margin, 0), self.seekable_duration)
            first = next(frames, None)
            if first is not None and first.time == self._start:
                self.damage = ""  # a decoder may complain of frames from before the seek
                yield from chain([first], frames)
                return
            frames.close()
        yield from self._frames(None)  # seeking missed the frame, so count up to it

    @cached_property
    def seekable_duration(self) -> float | None:
        """A `duration` for the methods below, when the true one is not known yet."""
        with open_video(self._path) as video, suppress(av.FFmpegError):
            if Clock(video).is_continuous(video.packets(video.stream)):
                return video.header_duration
        return None

    def frame_to_start_at(self, time: float) -> Frame | None:
        """Returns a frame at or before `time` that makes a good `start`: a key frame if it can."""
        for margin in _RESUME_MARGINS:
            for frame in self.key_frames([max(time - margin, 0)], self.seekable_duration):
                if time - _RESUME_MARGINS[-1] <= frame.time <= time:
                    return frame
        return next(self.frames_from(time, self.seekable_duration), None)

    def frames_from(self, time: float, duration: float | None = None) -> Generator[Frame]:
        """Yields frames from the one on screen at `time`, or from the first if that is later.

        A broadcast stream is seekable only if its true `duration` rules out timestamp resets.
        """
        margin = _SEEK_MARGIN
        while True:  # ever earlier, until decoding starts in time
            target = time - margin if time > margin else None
            with closing(self._frames(target, duration)) as frames:
                shown = next(frames, None)
                if shown is not None and (target is None or shown.time <= time):
                    for frame in frames:
                        if frame.time > time + 1e-6:
                            yield from chain([shown, frame], frames)
                            return
                        shown = frame
                    if time < self.duration:
                        yield shown
                    return
            margin *= 4

    def frames_at(self, times: Sequence[float], duration: float | None) -> Iterator[Frame | None]:
        """Yields the frame at each increasing time, or None past the end. Seeks only if faster."""
        with open_video(self._path) as video:
            max_gap = _MAX_GAP_SECONDS if Clock(video).can_seek(duration) else math.inf
        frames: Iterator[Frame] = iter(())
        shown, following, last = None, None, None
        for time in times:
            if last is None or time - last > max_gap:
                frames = self.frames_from(time, duration)
                shown, following = next(frames, None), next(frames, None)
            while following and following.time <= time:
                shown, following = following, next(frames, None)
            last = time
            yield shown if following or time < self.duration else None

    def key_frames(self, times: Iterable[float], duration: float | None) -> Iterator[Frame]:
        """Yields the key frames that increasing times seek to. None if the video cannot seek."""
        last = -math.inf
        for time in times:
            with closing(self._frames(time, duration)) as frames:
                if (frame := next(frames, None)) and frame.time > last:
                    last = frame.time
                    yield frame

    def scan(self) -> None:
        """Reads the packets without decoding them, which finds `damage` such as a missing end."""
        with open_video(self._path) as video:
            deque(self._packets(video), maxlen=0)
            self._check_length(video)

    def _frames(self, target: float | None, duration: float | None = None) -> Generator[Frame]:
        """Yields frames, after seeking to about `target` if given. Yields none if that fails."""
        self.damage, self._read_until = "", 0.0
        with open_video(self._path) as video:
            clock, renderer = Clock(video), Renderer(video)
            if target is not None and not self._seek(video, clock, target, duration):
                return
            packets = self._packets(video)
            if target is not None:
                packets = dropwhile(lambda packet: not packet.is_keyframe, packets)
            latest = deque[tuple[VideoFrame, float]](maxlen=2)  # the clock reads one frame ahead

            def noted(decoded: VideoFrame) -> VideoFrame:
                latest.append((decoded, renderer.pixel_aspect()))
                return decoded

            timed = clock.times(map(noted, self._decode(video, clock, packets)))
            for time, decoded in dropwhile(lambda pair: pair[0] < self._start, timed):
                check_duration(self._path, time)
                pixel_aspect = next(aspect for frame, aspect in latest if frame is decoded)
                yield Frame(time, decoded in self._after_jumps, decoded, pixel_aspect, renderer)
            self.duration = round(clock.end, 6)
            if target is None and self.duration == 0:
                raise UnusableVideoError(
                    f"{self._path}: no frame can be decoded. Check that it plays in a video player."
                )

    def _seek(self, video: OpenVideo, clock: Clock, time: float, duration: float | None) -> bool:
        if not clock.can_seek(duration):
            return False
        try:
            if clock.by_decoding_time:
                with open_video(self._path) as again:
                    decoder = Decoder(again.stream, self._note_damage)
                    clock.measure_delay(decoder.decode(self._packets(again)))
            video.seek(time)
        except av.FFmpegError:
            return False
        return True

    def _decode(
        self, video: OpenVideo, clock: Clock, packets: Iterator["Packet[av.VideoStream]"]
    ) -> Iterator[VideoFrame]:
        # Times that come from the order of decoding would shift if frames were skipped.
        if self._skipping and is_worth_skipping(video) and not clock.by_decoding_time:
            with open_video(self._path) as again:
                callbacks = self._note_damage, self._after_jumps.append
                skipper = FrameSkipper((video, again), self._skipping, *callbacks)
                yield from skipper.frames(packets)
        else:
            yield from Decoder(video.stream, self._note_damage).decode(chain(packets, [None]))
        self._check_length(video)

    def _check_length(self, video: OpenVideo) -> None:
        claimed = video.header_duration or 0.0
        if self._read_until < claimed - max(0.5, 0.002 * claimed):
            self.damage = f"it ends at {self._read_until:.1f} s of a stated {claimed:.1f} s"

    def _packets(self, video: OpenVideo) -> Iterator["Packet[av.VideoStream]"]:
        origin, failures = video.origin, 0
        while failures < _MAX_READ_FAILURES:
            try:
                for packet in video.packets():
                    if not packet.size:
                        continue
                    failures = 0
                    # Audio counts too: video that ends before its audio is not truncated.
                    stamp = packet.dts if packet.pts is None else packet.pts
                    if stamp is not None:
                        end = float((stamp + (packet.duration or 0)) * packet.time_base) - origin
                        self._read_until = max(self._read_until, end)
                    if packet.stream_index == video.stream.index:
                        if packet.is_corrupt:
                            self._note_damage()
                        yield packet
                return
            except av.FFmpegError:
                failures += 1
                self._note_damage()

    def _note_damage(self) -> None:
        self.damage = self.damage or f"some frames are damaged, from about {self._read_until:.0f} s"


def damage_before(seconds: float, damage: str) -> str:
    """Returns a reader's `damage` if it starts before that time, and so is not just a cut end."""
    start = re.search(r"from about (\d+) s", damage)
    return damage if start and int(start[1]) < seconds else ""
