"""Frame-accurate cutting: re-encodes spans of videos into one widely playable MP4."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType, VideoFrame

from vidspan.core.errors import VideoError, reason
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.media.audio import read_track
from vidspan.media.fitting import Canvas, fit_frames
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.metadata import Track, VideoMetadata, read_metadata

_TICK = Fraction(1, 120_000)  # divides the frame duration at every common rate
TOLERANCE_SECONDS = 0.0015  # Matroska and people round times to milliseconds
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_BITS_PER_CHANNEL = 96_000  # per second
_CHUNK_SAMPLES = 8192


@dataclass(frozen=True)
class VideoSpan:
    video: Path
    start: float
    end: float
    duration: float | None = None  # of the video, as in `FrameReader.frames_from`


@dataclass(frozen=True)
class EncodeSettings:
    preset: str = "fast"
    crf: int = 17
    keyframe_seconds: int = 5
    max_short_side: int | None = None
    is_preview: bool = False  # one stereo track, and the start does not snap to a frame


PREVIEW = EncodeSettings("ultrafast", 25, 1, 540, is_preview=True)


@contextmanager
def open_output(target: Path, container: str, source: Path) -> Iterator[OutputContainer]:
    options = {"movflags": "+faststart"} if container in ("mp4", "mov") else {}
    try:
        with av.open(f"file:{target}", "w", container, container_options=options) as output:
            yield output
    except OSError:
        raise  # a disk error, which the caller reports
    except (av.FFmpegError, ValueError) as error:
        raise VideoError(f"{source}: cannot be saved as {container} ({reason(error)}).") from error


def write_cut(
    spans: Sequence[VideoSpan], out: Path, settings: EncodeSettings, report: Report = lambda _: None
) -> None:
    """Concatenates the spans at the first one's frame size. Missing audio tracks are silent."""
    metadata = {video: read_metadata(video) for video in dict.fromkeys(s.video for s in spans)}
    first = metadata[spans[0].video]
    first_frame = next(iter(FrameReader(spans[0].video))).decoded
    canvas = Canvas.like(first, first_frame, settings.max_short_side)
    with open_output(out, "mp4", spans[0].video) as output:
        video_writer = _VideoWriter(output, canvas, first.rate, settings)
        tracks = _output_tracks(metadata.values(), settings)
        audio_writers = [_AudioWriter(output, track) for track in tracks]
        offset = 0.0
        for span in spans:
            with ExitStack() as stack:
                source = metadata[span.video]
                reader = _SpanReader(span, source.rate, stack, snap=not settings.is_preview)
                for number, audio in enumerate(audio_writers):
                    audio.start_span(span, number, reader.start, stack)
                for frame in fit_frames(reader.frames(offset), source, canvas):
                    video_writer.write(frame)
                    for audio in audio_writers:
                        audio.write_until(frame.time)
                    report(frame.time)
                offset += reader.end - reader.start
                for audio in audio_writers:
                    audio.write_until(offset)
        video_writer.finish(offset)
        for audio in audio_writers:
            output.mux(audio.stream.encode())


def _output_tracks(metadata: Iterable[VideoMetadata], settings: EncodeSettings) -> Iterator[Track]:
    """For each track index, the input track with the most channels."""
    for tracks in zip_longest(*(video.tracks for video in metadata)):
        widest = max(filter(None, tracks), key=lambda track: track.channels)
        if settings.is_preview:
            yield Track(2, widest.rate, {})
            return
        yield widest


class _SpanReader:
    """Reads a span's frames. Its ends snap out to frame boundaries, unless the frame is long."""

    def __init__(self, span: VideoSpan, rate: Fraction, stack: ExitStack, *, snap: bool) -> None:
        self._reader, self._frame_seconds = FrameReader(span.video), 1.01 / float(rate)
        shown = self._reader.frames_from(span.start + TOLERANCE_SECONDS, span.duration)
        if (first := next(stack.enter_context(closing(shown)), None)) is None:
            raise VideoError(
                f"{span.video}: it ends at {self._reader.duration:g} s, before the moment at "
                f"{span.start:g} s. Check the times."
            )
        self._frames: Iterator[Frame] = chain([first], shown)
        should_snap = snap and abs(span.start - first.time) < self._frame_seconds
        self.start, self.end = first.time if should_snap else span.start, span.end

    def frames(self, offset: float) -> Iterator[VideoFrame]:
        """Yields frames with timestamps from `offset`. `end` is final after the last."""
        for number, frame in enumerate(self._frames):
            if number and frame.time >= self.end - TOLERANCE_SECONDS:
                self.end = frame.time if frame.time - self.end < self._frame_seconds else self.end
                return
            time = offset + (frame.time - self.start if number else 0)
            frame.decoded.pts, frame.decoded.time_base = round(time / _TICK), _TICK
            yield frame.decoded
        should_snap = self._reader.duration - self.end < self._frame_seconds
        self.end = self._reader.duration if should_snap else self.end


class _VideoWriter:
    def __init__(
        self, output: OutputContainer, canvas: Canvas, rate: Fraction, settings: EncodeSettings
    ) -> None:
        # Without B-frames, the first frame stored is the first shown.
        options = {"preset": settings.preset, "crf": str(settings.crf), "bf": "0"}
        options["g"] = str(max(round(settings.keyframe_seconds * rate), 1))
        self._output, self._stream = output, output.add_stream("libx264", rate, options)
        self._stream.time_base, codec = _TICK, self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = canvas.width, canvas.height, "yuv420p"
        codec.time_base, codec.colorspace, codec.thread_type = _TICK, canvas.matrix, "AUTO"
        self._pending: Any = None  # a packet lasts until the next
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
            self._pending = packet

    def _release(self, until: int) -> None:
        if self._pending is not None:
            self._pending.duration = max(until - self._pending.pts, 1)
            self._output.mux(self._pending)


class _AudioWriter:
    def __init__(self, output: OutputContainer, track: Track) -> None:
        self._rate = 44100 if track.rate == 44100 else 48000
        self._output, self._layout = output, _LAYOUTS.get(track.channels, "stereo")
        self.stream = output.add_stream("aac", self._rate, layout=self._layout)
        self.stream.bit_rate = _BITS_PER_CHANNEL * self.stream.channels
        self.stream.metadata.update(track.tags)
        self._written = 0  # samples
        self._chunks: Iterator[Floats] = iter(())
        self._leftover: Floats = np.zeros((0, 0), np.float32)

    def start_span(self, span: VideoSpan, number: int, start: float, stack: ExitStack) -> None:
        audio_format = self._rate, self._layout, _CHUNK_SAMPLES
        chunks = read_track(span.video, number, *audio_format, start, span.duration)
        self._chunks, self._leftover = stack.enter_context(closing(chunks)), self._leftover[:, :0]

    def write_until(self, seconds: float) -> None:
        while (count := round(seconds * self._rate) - self._written) > 0:
            samples = self._leftover if self._leftover.size else next(self._chunks)
            self._leftover = samples[:, count:]
            samples = np.ascontiguousarray(samples[:, :count], np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", self._layout)
            frame.rate, frame.time_base = self._rate, Fraction(1, self._rate)
            frame.pts = self._written
            self._output.mux(self.stream.encode(frame))
            self._written += frame.samples
