"""Pieces of videos as one MP4 file, exact to the frame, that plays anywhere."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType, VideoFrame

from vidspan.core.errors import VideoError, reason
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.media.facts import Facts, Track, facts_of
from vidspan.media.fitting import Canvas, fitted
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.sound import read_track

_TICK = Fraction(1, 120_000)  # a whole number of these is in a frame at every usual rate
TOLERANCE_SECONDS = 0.0015  # Matroska and people round times to milliseconds
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_BITS_PER_CHANNEL = 96_000  # a second
_CHUNK_SAMPLES = 8192


@dataclass(frozen=True)
class Piece:
    video: Path
    start: float
    end: float
    duration: float | None = None  # of the video, as in `FrameReader.showing_from`


@dataclass(frozen=True)
class Style:
    preset: str = "fast"
    crf: int = 17
    seconds_between_key_frames: int = 5
    most_rows: int | None = None
    is_preview: bool = False  # it has one stereo track, and starts at the very time that is given


PREVIEW = Style("ultrafast", 25, 1, 540, is_preview=True)


@contextmanager
def writing(target: Path, container: str, source: Path) -> Iterator[OutputContainer]:
    options = {"movflags": "+faststart"} if container in ("mp4", "mov") else {}
    try:
        with av.open(f"file:{target}", "w", container, container_options=options) as output:
            yield output
    except OSError:
        raise  # a fault of the disk's, which the caller words
    except (av.FFmpegError, ValueError) as error:
        raise VideoError(
            f"{source}: it cannot be written as {container} ({reason(error)})."
        ) from error


def write_cut(
    pieces: Sequence[Piece], target: Path, style: Style, report: Report = lambda seconds: None
) -> None:
    """The first piece gives the picture's size. A sound track that one lacks is silent."""
    facts = {video: facts_of(video) for video in dict.fromkeys(piece.video for piece in pieces)}
    first = facts[pieces[0].video]
    canvas = Canvas.like(first, next(iter(FrameReader(pieces[0].video))).decoded, style.most_rows)
    with writing(target, "mp4", pieces[0].video) as output:
        picture = _Picture(output, canvas, first.rate, style)
        sounds = [_Sound(output, track) for track in _tracks(list(facts.values()), style)]
        offset = 0.0
        for piece in pieces:
            with ExitStack() as reading:
                own = _Reading(piece, facts[piece.video], reading, is_exact=style.is_preview)
                for number, sound in enumerate(sounds):
                    sound.go_on_with(piece, number, own.start, reading)
                for frame in fitted(own.frames(offset), facts[piece.video], canvas):
                    picture.write(frame)
                    for sound in sounds:
                        sound.write_until(frame.time)
                    report(frame.time)
                offset += own.end - own.start
                for sound in sounds:
                    sound.write_until(offset)
        picture.finish(offset)
        for sound in sounds:
            output.mux(sound.stream.encode())


def _tracks(facts: Sequence[Facts], style: Style) -> Iterator[Track]:
    for number in range(max(len(own.tracks) for own in facts)):
        tracks = (own.tracks[number] for own in facts if number < len(own.tracks))
        widest = max(tracks, key=lambda track: track.channels)
        if style.is_preview:
            yield Track(2, widest.rate, {})
            return
        yield widest


class _Reading:
    """A piece's frames. Its ends move out to their edges, unless a frame is held for long."""

    def __init__(self, piece: Piece, facts: Facts, stack: ExitStack, *, is_exact: bool) -> None:
        self._reader, self._usual = FrameReader(piece.video), 1.01 / float(facts.rate)
        shown = self._reader.showing_from(piece.start + TOLERANCE_SECONDS, piece.duration)
        if (first := next(stack.enter_context(closing(shown)), None)) is None:
            raise VideoError(
                f"{piece.video}: it ends at {self._reader.duration:g} s, before the moment at "
                f"{piece.start:g} s. Check the times."
            )
        self._frames: Iterator[Frame] = chain([first], shown)
        is_near = not is_exact and abs(piece.start - first.time) < self._usual
        self.start, self.end = first.time if is_near else piece.start, piece.end

    def frames(self, offset: float) -> Iterator[VideoFrame]:
        """Stamped as from `offset`. After the last, `end` is final."""
        for number, frame in enumerate(self._frames):
            if number and frame.time >= self.end - TOLERANCE_SECONDS:
                self.end = frame.time if frame.time - self.end < self._usual else self.end
                return
            time = offset + (frame.time - self.start if number else 0)
            frame.decoded.pts, frame.decoded.time_base = round(time / _TICK), _TICK
            yield frame.decoded
        is_near = self._reader.duration - self.end < self._usual
        self.end = self._reader.duration if is_near else self.end


class _Picture:
    def __init__(
        self, output: OutputContainer, canvas: Canvas, rate: Fraction, style: Style
    ) -> None:
        # Without B-frames, the first frame that is stored is the first that is shown.
        options = {"preset": style.preset, "crf": str(style.crf), "bf": "0"}
        options["g"] = str(max(round(style.seconds_between_key_frames * rate), 1))
        self._output, self._stream = output, output.add_stream("libx264", rate, options)
        self._stream.time_base, codec = _TICK, self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = canvas.width, canvas.height, "yuv420p"
        codec.time_base, codec.colorspace, codec.thread_type = _TICK, canvas.matrix, "AUTO"
        self._held: Any = None  # a packet lasts until the next
        self._last = -1

    def write(self, frame: VideoFrame) -> None:
        self._last = max(round(frame.time / _TICK), self._last + 1)
        frame.pts, frame.time_base, frame.pict_type = self._last, _TICK, PictureType.NONE
        self._mux(self._stream.encode(frame))

    def finish(self, seconds: float) -> None:
        self._mux(self._stream.encode())
        self._release(round(seconds / _TICK))

    def _mux(self, packets: Sequence[Any]) -> None:
        for packet in packets:
            self._release(packet.pts)
            self._held = packet

    def _release(self, until: int) -> None:
        if self._held is not None:
            self._held.duration = max(until - self._held.pts, 1)
            self._output.mux(self._held)


class _Sound:
    def __init__(self, output: OutputContainer, track: Track) -> None:
        self._rate = 44100 if track.rate == 44100 else 48000
        self._output, self._layout = output, _LAYOUTS.get(track.channels, "stereo")
        self.stream = output.add_stream("aac", self._rate, layout=self._layout)
        self.stream.bit_rate = _BITS_PER_CHANNEL * self.stream.channels
        self.stream.metadata.update(track.tags)
        self._written = 0  # samples
        self._chunks: Iterator[Floats] = iter(())
        self._left: Floats = np.zeros((0, 0), np.float32)

    def go_on_with(self, piece: Piece, number: int, start: float, stack: ExitStack) -> None:
        form = self._rate, self._layout, _CHUNK_SAMPLES
        chunks = read_track(piece.video, number, *form, start, piece.duration)
        self._chunks, self._left = stack.enter_context(closing(chunks)), self._left[:, :0]

    def write_until(self, seconds: float) -> None:
        while (wanted := round(seconds * self._rate) - self._written) > 0:
            samples = self._left if self._left.size else next(self._chunks)
            samples, self._left = (
                np.ascontiguousarray(samples[:, :wanted], np.float32),
                samples[:, wanted:],
            )
            frame = av.AudioFrame.from_ndarray(samples, "fltp", self._layout)
            frame.rate, frame.pts, frame.time_base = (
                self._rate,
                self._written,
                Fraction(1, self._rate),
            )
            self._output.mux(self.stream.encode(frame))
            self._written += frame.samples
