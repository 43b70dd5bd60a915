"""The video metadata that exports and players need."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidspan.core.timecode import Timecode
from vidspan.media.audio import audio_tracks
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.frames import FrameReader
from vidspan.media.timecode_track import TimecodeTrack, read_timecode_track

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
    timecode: str  # of the first frame, counted at the video's rate; or empty
    reel: str
    tracks: list[Track]
    plays_in_browsers: bool
    rotation: int  # degrees clockwise, that turn it upright
    timecode_rate: Fraction | None  # of its timecode track, if that counts fewer frames
    is_timecode_private: bool  # whether only a maker's own track has it, as Sony's `rtmd` does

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
        track, stated = read_timecode_track(video), _tag(video, "timecode")
        is_slower = track and round(video.rate / track.rate) > 1
        is_quicktime = video.container.format.name.startswith("mov")
        return VideoMetadata(
            width=width,
            height=height,
            stored_size=(frame.width, frame.height),
            pixel_aspect=first.pixel_aspect,
            is_interlaced=bool(frame.interlaced_frame),
            rate=video.rate,
            first_time=first.time,
            origin=video.origin,
            duration=video.header_duration,
            timecode=_timecode_of(track, stated, video.rate) if track else stated,
            reel=_tag(video, "reel_name"),
            tracks=tracks,
            plays_in_browsers=is_plain and _suits_browsers(video),
            rotation=first.orientation.rotation,
            timecode_rate=track.rate if track and is_slower else None,
            is_timecode_private=is_quicktime and track is None,
        )


def _timecode_of(track: TimecodeTrack, stated: str, rate: Fraction) -> str:
    # FFmpeg states none if the flag for dropped frames is set at a rate that drops none.
    counted = Timecode(track.first_frame, track.rate)
    first = Timecode.parse(stated, track.rate) if stated else counted
    if first and round(rate / track.rate) > 1:
        first = first.relabelled(rate, first.drops_frames)
    return str(first or stated)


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
