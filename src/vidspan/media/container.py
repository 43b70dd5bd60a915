"""Opening a file as a video, with other formats and protocols disabled."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags
from av.packet import Packet
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from vidspan.core.errors import UnusableVideoError, VideoError, reason
from vidspan.core.files import WRITE_ERRORS, check_file
from vidspan.core.limits import MAX_FRAME_PIXELS, MAX_VIDEO_SECONDS

# Only formats that hold their own media: playlists (hls, dash, concat, imf) open other files.
_VIDEO_FORMATS = (
    "mov,matroska,avi,mxf,mpegts,mpeg,gif,apng,flv,live_flv,asf,ogg,rm,dv,nut,gxf,wtv,dhav,ivf,"
    "yuv4mpegpipe,h264,hevc,vvc,m4v,mpegvideo,obu,av1,vc1,dnxhd,mpjpeg"
)
# These are opened only so that the message can say that they have no video.
_AUDIO_FORMATS = "mp3,wav,w64,flac,aac,ac3,eac3,aiff,caf,amr,au,wv,ape"
_POSTER_CODECS = ("mjpeg", "png", "bmp", "webp")
_THUMBNAILS = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_MAX_STATED_RATE = 240  # a higher one is usually that of the timestamps, as in a browser's WebM
_FRAMES_TO_MEASURE = 120


@dataclass(frozen=True)
class OpenVideo:
    path: Path
    container: InputContainer
    stream: VideoStream

    def packets(self, *streams: Stream) -> Iterator["Packet[Any]"]:
        """Demuxes these streams, or all. Each ends with an empty packet, to flush its decoder."""
        # A broadcast can gain streams midway, and damage can look like one. PyAV may then try
        # to flush streams that it does not know, after all those that it does.
        with suppress(IndexError):
            yield from self.container.demux(*streams)

    def seek(self, seconds: float) -> None:
        self.container.seek(int((seconds + self.origin) * av.time_base))

    @cached_property
    def rate(self) -> Fraction:
        """Frames per second: the nominal rate, if it varies."""
        stated = Fraction(self.stream.guessed_rate or self.stream.average_rate or 25)
        if stated <= _MAX_STATED_RATE:
            return stated
        with open_video(self.path) as again, suppress(av.FFmpegError):
            packets = islice(again.packets(again.stream), _FRAMES_TO_MEASURE)
            gaps = np.diff(np.unique([float(p.pts * p.time_base) for p in packets if p.pts]))
            if len(gaps):  # the mean undoes rounding to milliseconds, and pauses are left out
                return Fraction(max(round(1 / gaps[gaps < 1.5 * np.median(gaps)].mean()), 1))
        return stated

    @property
    def states_its_rate(self) -> bool:
        """A recorder's raw stream may have no timing at all."""
        has_timestamps = Flags.no_timestamps not in Flags(self.container.format.flags)
        return has_timestamps or bool(self.stream.codec_context.framerate)

    @property
    def other_tracks(self) -> list[VideoStream]:
        """Those that are video too, such as a dash camera's rear view."""
        streams = (s for s in self.container.streams.video if s.index != self.stream.index)
        playable = (s for s in streams if s.codec_context and not s.disposition & _THUMBNAILS)
        return [stream for stream in playable if not _is_poster(stream)]

    @property
    def origin(self) -> float:
        """The timestamp, in seconds, that a player shows as 0:00: where the first stream starts."""
        return (self.container.start_time or 0) / av.time_base

    @property
    def header_duration(self) -> float | None:
        """The duration in seconds according to the header, which may be absent or wrong."""
        stream, container = self.stream, self.container
        if container.format.name == "avi" and stream.frames and stream.time_base:
            # FFmpeg shortens a truncated AVI's duration to fit; its frame count keeps the original.
            return float(stream.frames * stream.time_base)
        if not container.duration or container.duration < 0:
            return None
        duration = container.duration / av.time_base
        if container.format.name.startswith(("matroska", "nut", "asf")) and duration > self.origin:
            return duration - self.origin  # these state their last timestamp, not their length
        return duration


@contextmanager
def open_video(path: Path) -> Iterator[OpenVideo]:
    check_file(path, VideoError)
    try:
        # FFmpeg gets an open file and no protocols, so no name or content can send it elsewhere.
        with path.open("rb") as file, _open_container(path, file) as container:
            video = OpenVideo(path, container, _video_stream(path, container))
            if (width := video.stream.width) * (height := video.stream.height) > MAX_FRAME_PIXELS:
                raise UnusableVideoError(
                    f"{path}: frames of {width}x{height} are over the limit of "
                    f"{MAX_FRAME_PIXELS // 10**6} megapixels. Scale the video down."
                )
            check_duration(path, video.header_duration or 0.0)
            yield video
    except OSError as error:
        if error.errno in WRITE_ERRORS:  # not this video's fault
            raise
        raise unreadable(path, error) from error


def probe_duration(path: Path) -> float | None:
    """The header's duration in seconds. Raises for most unusable files, without decoding."""
    with open_video(path) as video:
        return video.header_duration


def unreadable(path: Path, error: OSError) -> VideoError:
    return VideoError(
        f"{path}: cannot be read ({reason(error)}). Check its permissions and its drive."
    )


def check_duration(path: Path, seconds: float) -> None:
    if seconds > MAX_VIDEO_SECONDS:
        raise UnusableVideoError(
            f"{path}: at {seconds / 3600:.1f} hours, the video is over the limit of "
            f"{MAX_VIDEO_SECONDS // 3600} hours. Split it."
        )


def _open_container(path: Path, file: object) -> InputContainer:
    options = {
        "format_whitelist": f"{_VIDEO_FORMATS},{_AUDIO_FORMATS}",
        "protocol_whitelist": "-",
        # Reads an AVI by its index. If frames are counted instead, damage shifts later times.
        "fflags": "+sortdts",
    }
    try:
        return av.open(file, "r", container_options=options, metadata_errors="replace")
    except av.FFmpegError as error:
        with path.open("rb") as again:
            is_mp4 = again.read(8)[4:] == b"ftyp"
        cause = (
            "its index is missing or damaged, as when a recording or a copy is unfinished"
            if is_mp4
            else "not a video, or too damaged to open (playlists and still images are not read)"
        )
        raise UnusableVideoError(
            f"{path}: {cause}. Check that it plays in a video player."
        ) from error


def _video_stream(path: Path, container: InputContainer) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & _THUMBNAILS]
    if not streams:
        cause = "audio but no video" if container.streams.audio else "no video stream"
        raise UnusableVideoError(f"{path}: the file has {cause}. Give a video.")
    streams = [stream for stream in streams if stream.codec_context is not None]
    if not streams:
        raise UnusableVideoError(f"{path}: its video codec is unsupported. Convert it to H.264.")
    return max(streams, key=_preference)


def _preference(stream: VideoStream) -> tuple[bool, int, int]:
    """Sort key that avoids posters and previews stored as ordinary video streams."""
    is_default = stream.disposition & Disposition.default
    return not _is_poster(stream), is_default, stream.width * stream.height


def _is_poster(stream: VideoStream) -> bool:
    return stream.frames == 1 or stream.codec_context.name in _POSTER_CODECS
