"""The video metadata that exports and players need."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidspan.core.timecode import Timecode
from vidspan.media.audio import audio_tracks
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.frames import FrameReader

_BROWSER_VIDEO_CODECS = {"mov": ("h264", "vp9", "av1"), "matroska": ("vp8", "vp9", "av1")}
_BROWSER_AUDIO_CODECS = ("aac", "mp3", "mp3float", "opus", "vorbis", "flac")


@dataclass(frozen=True)
class Track:
    channels: int
    layout: str  # FFmpeg's name, which is like "8 channels" if they are for no given speakers
    rate: int
    tags: dict[str, str]  # its language and title


@dataclass(frozen=True)
class VideoMetadata:
    width: int  # as it is shown: upright, and in square pixels
    height: int
    stored_size: tuple[int, int]
    pixel_aspect: float
    is_interlaced: bool
    rate: Fraction  # frames per second; the nominal rate, if it varies
    first_time: float  # of the first frame, which is later than 0 if the audio starts before it
    origin: float  # the timestamp of 0:00. Browsers count from a timestamp of 0.
    duration: float | None  # according to the header
    timecode: str  # of the first frame, or empty
    reel: str
    tracks: list[Track]
    plays_in_browsers: bool

    @property
    def channels(self) -> int:
        return sum(track.channels for track in self.tracks)

    def timecode_at(self, time: float) -> Timecode | None:
        first = Timecode.parse(self.timecode, self.rate)
        return first and first + max(round((time - self.first_time) * self.rate), 0)


def read_metadata(path: Path) -> VideoMetadata:
    first = next(iter(FrameReader(path)))
    with open_video(path) as video:
        frame, (width, height) = first.decoded, map(round, first.size)
        tracks = [
            Track(s.channels, s.layout.name, s.rate, _track_tags(s.metadata))
            for s in audio_tracks(video)
        ]
        is_plain = frame.format.name in ("yuv420p", "yuvj420p") and not frame.interlaced_frame
        return VideoMetadata(
            width,
            height,
            (frame.width, frame.height),
            first.pixel_aspect,
            bool(frame.interlaced_frame),
            video.rate,
            first.time,
            video.origin,
            video.header_duration,
            _tag(video, "timecode"),
            _tag(video, "reel_name"),
            tracks,
            plays_in_browsers=is_plain and _suits_browsers(video),
        )


def _track_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in tags.items() if key in ("language", "title")}


def _tag(video: OpenVideo, name: str) -> str:
    """Looks up a tag: MOV has it on a separate stream, MXF on the file, Matroska in capitals."""
    owners = (video.stream, *video.container.streams, video.container)
    tags = (tag for owner in owners for tag in owner.metadata.items())
    return next((value.strip() for key, value in tags if key.lower() == name), "")


def _suits_browsers(video: OpenVideo) -> bool:
    supported = _BROWSER_VIDEO_CODECS.get(video.container.format.name.split(",")[0], ())
    codecs = [track.codec_context.codec.canonical_name for track in audio_tracks(video)[:1]]
    is_known = video.stream.codec_context.codec.canonical_name in supported
    # Browsers differ on where 0:00 is in a file that starts late, and cannot seek without a length.
    is_seekable = abs(video.origin) < 0.03 and video.header_duration is not None
    return is_known and is_seekable and all(name in _BROWSER_AUDIO_CODECS for name in codecs)
