"""Frame-accurate cutting: re-encodes spans of videos into one widely playable MP4."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.video.frame import PictureType, VideoFrame

from vidspan.core.errors import VideoError, reason
from vidspan.core.progress import Report
from vidspan.core.timecode import Timecode
from vidspan.media.audio_writing import AudioWriter, output_tracks, preview_tracks
from vidspan.media.fitting import Canvas, fit_frames
from vidspan.media.frames import Frame, FrameReader
from vidspan.media.metadata import read_metadata

_TICK = Fraction(1, 120_000)  # divides the frame duration at every common rate
TOLERANCE_SECONDS = 0.0015  # Matroska and people round times to milliseconds
FAST_START = {"movflags": "+faststart"}  # the index comes first, so playing can start at once
_LIMITED_RANGE = 1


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
def open_output(
    target: Path, container: str, options: dict[str, str], source: Path, remedy: str = ""
) -> Iterator[OutputContainer]:
    try:
        with av.open(f"file:{target}", "w", container, container_options=options) as output:
            yield output
    except OSError:
        raise  # a disk error, which the caller reports
    except (av.FFmpegError, ValueError) as error:
        problem = f"{source}: cannot be saved as {container} ({reason(error)}). {remedy}"
        raise VideoError(problem.strip()) from error


def write_cut(
    spans: Sequence[VideoSpan], out: Path, settings: EncodeSettings, report: Report = lambda _: None
) -> None:
    """Concatenates the spans at the first one's frame size. Missing audio tracks are silent."""
    metadata = {video: read_metadata(video) for video in dict.fromkeys(s.video for s in spans)}
    plan = preview_tracks if settings.is_preview else output_tracks
    with open_output(out, "mp4", FAST_START, spans[0].video) as output:
        video_writer, audio_writers, offset = None, list[AudioWriter](), 0.0
        for span in spans:
            with ExitStack() as stack:
                source = metadata[span.video]
                reader = _SpanReader(span, source.rate, stack, snap=not settings.is_preview)
                if video_writer is None:
                    canvas = Canvas.like(reader.first, settings.max_short_side)
                    is_clip = len(spans) == 1 and not settings.is_preview
                    timecode = source.timecode_at(reader.start) if is_clip else None
                    video_writer = _VideoWriter(output, canvas, source.rate, settings, timecode)
                    tracks = plan([video.tracks for video in metadata.values()])
                    audio_writers = [AudioWriter(output, track) for track in tracks]
                for audio in audio_writers:
                    audio.read_from(span.video, source.tracks, reader.start, span.duration, stack)
                for frame in fit_frames(reader.frames(offset), video_writer.canvas):
                    video_writer.write(frame)
                    for audio in audio_writers:
                        audio.write_until(frame.time)
                    report(frame.time)
                offset += reader.end - reader.start
                for audio in audio_writers:
                    audio.write_until(offset)
        assert video_writer
        video_writer.finish(offset)
        for audio in audio_writers:
            audio.finish()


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
        self.first, self._frames = first, chain([first], shown)
        should_snap = snap and abs(span.start - first.time) < self._frame_seconds
        self.start, self.end = first.time if should_snap else span.start, span.end

    def frames(self, offset: float) -> Iterator[Frame]:
        """Yields frames with timestamps from `offset`. `end` is final after the last."""
        for number, frame in enumerate(self._frames):
            if number and frame.time >= self.end - TOLERANCE_SECONDS:
                self.end = frame.time if frame.time - self.end < self._frame_seconds else self.end
                return
            time = offset + (frame.time - self.start if number else 0)
            frame.decoded.pts, frame.decoded.time_base = round(time / _TICK), _TICK
            yield frame
        should_snap = self._reader.duration - self.end < self._frame_seconds
        self.end = self._reader.duration if should_snap else self.end


class _VideoWriter:
    def __init__(
        self,
        output: OutputContainer,
        canvas: Canvas,
        rate: Fraction,
        settings: EncodeSettings,
        timecode: Timecode | None,
    ) -> None:
        # Without B-frames, the first frame stored is the first shown.
        options = {"preset": settings.preset, "crf": str(settings.crf), "bf": "0"}
        options["g"] = str(max(round(settings.keyframe_seconds * rate), 1))
        self._output, self._stream = output, output.add_stream("libx264", rate, options)
        self._stream.time_base, codec = _TICK, self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = canvas.width, canvas.height, "yuv420p"
        codec.time_base, codec.colorspace, codec.thread_type = _TICK, canvas.matrix, "AUTO"
        codec.color_primaries, codec.color_trc = canvas.primaries, canvas.transfer
        self.canvas, codec.color_range = canvas, _LIMITED_RANGE
        if timecode:
            self._stream.metadata["timecode"] = str(timecode)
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
