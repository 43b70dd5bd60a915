"""What an export or a player needs to know of a video."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidspan.media.container import OpenVideo, open_video
from vidspan.media.frames import FrameReader
from vidspan.media.pictures import Orientation
from vidspan.media.sound import tracks_of

_BROWSER_PICTURES = {"mov": ("h264", "vp9", "av1"), "matroska": ("vp8", "vp9", "av1")}
_BROWSER_SOUNDS = ("aac", "mp3", "mp3float", "opus", "vorbis", "flac")


@dataclass(frozen=True)
class Track:
    channels: int
    rate: int
    tags: dict[str, str]  # its language and title


@dataclass(frozen=True)
class Facts:
    width: int  # as it is shown: upright, and in square pixels
    height: int
    rate: Fraction  # frames a second; the usual one, if it varies
    first_time: float  # of the first frame, which is later than 0 if the sound starts before it
    duration: float | None  # by the header
    timecode: str  # of the first frame, or empty
    reel: str
    tracks: list[Track]
    suits_browsers: bool

    @property
    def channels(self) -> int:
        return sum(track.channels for track in self.tracks)


def facts_of(path: Path) -> Facts:
    first = next(iter(FrameReader(path)))
    with open_video(path) as video:
        stream, frame = video.stream, first.decoded
        size = round(frame.width * (stream.sample_aspect_ratio or 1)), frame.height
        width, height = size[::-1] if Orientation.of(frame).transpose else size
        tracks = [
            Track(
                own.channels,
                own.rate,
                {k: v for k, v in own.metadata.items() if k in ("language", "title")},
            )
            for own in tracks_of(video)
        ]
        is_plain = frame.format.name in ("yuv420p", "yuvj420p") and not frame.interlaced_frame
        return Facts(
            width,
            height,
            Fraction(stream.guessed_rate or stream.average_rate or 25),
            first.time,
            video.claimed_duration,
            _tag(video, "timecode"),
            _tag(video, "reel_name"),
            tracks,
            suits_browsers=is_plain and _has_codecs_for_browsers(video),
        )


def _tag(video: OpenVideo, name: str) -> str:
    """MOV has it on a stream of its own, MXF on the file, and Matroska in capitals."""
    holders = (video.stream, *video.container.streams, video.container)
    tags = (tag for holder in holders for tag in holder.metadata.items())
    return next((value.strip() for key, value in tags if key.lower() == name), "")


def _has_codecs_for_browsers(video: OpenVideo) -> bool:
    pictures = _BROWSER_PICTURES.get(video.container.format.name.split(",")[0], ())
    sounds = [track.codec_context.codec.canonical_name for track in tracks_of(video)[:1]]
    is_known = video.stream.codec_context.codec.canonical_name in pictures
    # Browsers differ on where 0:00 is in a file that starts late, and cannot seek without a length.
    is_plainly_timed = abs(video.origin) < 0.03 and video.claimed_duration is not None
    return is_known and is_plainly_timed and all(name in _BROWSER_SOUNDS for name in sounds)
