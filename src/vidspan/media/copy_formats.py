"""Chooses the container for a stream copy, by trying which one takes the source's streams."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.format import Flags

from vidspan.core.errors import VideoError
from vidspan.media.audio import audio_tracks
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.cutting import FAST_START

REMEDY = "Export it without --copy."
# What players and editors go by. Makers name their tags of place freely, so no other is copied.
_KEPT_TAGS = (
    *("language", "title", "name", "handler_name", "vendor_id", "encoder"),
    *("creation_time", "reel_name", "alpha_mode", "stereo_mode"),
)


@dataclass(frozen=True)
class CopyFormat:
    suffix: str
    container: str
    options: dict[str, str] = field(default_factory=dict)
    keeps_tag: bool = False  # of the video codec, such as hvc1 or ap4h, which players go by


# "unofficial" lets FFmpeg write the boxes for Dolby Vision and for spherical video.
_MP4 = CopyFormat(".mp4", "mp4", FAST_START | {"strict": "unofficial"}, keeps_tag=True)
_MOV = CopyFormat(".mov", "mov", FAST_START, keeps_tag=True)
_TS, _MATROSKA = CopyFormat(".ts", "mpegts"), CopyFormat(".mkv", "matroska")
_BLU_RAY = CopyFormat(".mts", "mpegts", {"mpegts_m2ts_mode": "1"})
_USUAL = {".mp4": _MP4, ".m4v": _MP4, ".mov": _MOV, ".mxf": _MOV}
_USUAL |= {".ts": _TS, ".mts": _TS, ".m2ts": _TS, ".webm": CopyFormat(".webm", "webm")}
_USUAL |= {".avi": CopyFormat(".avi", "avi", keeps_tag=True)}
_OLDER = {".wmv": "asf", ".asf": "asf", ".3gp": "3gp", ".3g2": "3g2", ".flv": "flv"}


def copy_format(path: Path) -> CopyFormat:
    with open_video(path) as video:
        source = video.container.format
        if Flags.no_timestamps in Flags(source.flags) or source.name in ("gif", "apng"):
            raise VideoError(f"{path}: its format, {source.name}, cannot be cut as it is. {REMEDY}")
        for candidate in _candidates(video):
            for choice in (candidate, replace(candidate, keeps_tag=False)):
                with (
                    suppress(av.FFmpegError, ValueError),
                    av.open(io.BytesIO(), "w", choice.container) as trial,
                ):
                    add_copies(trial, video, choice)
                    trial.start_encoding()
                    return choice
        codecs = ", ".join(dict.fromkeys(stream.name for stream in copied_streams(video)))
    raise VideoError(f"{path}: no container that can be written holds {codecs}. {REMEDY}")


def copied_streams(video: OpenVideo) -> list[Any]:
    return [video.stream, *audio_tracks(video)]


def add_copies(output: OutputContainer, video: OpenVideo, choice: CopyFormat) -> dict[int, Any]:
    """Adds an empty stream for each that is copied, and returns them by their source's index."""
    copies = {}
    for source in copied_streams(video):
        copies[source.index] = copy = output.add_stream_from_template(source, opaque=True)
        copy.disposition = source.disposition
        copy.metadata.update({k: v for k, v in source.metadata.items() if k.lower() in _KEPT_TAGS})
    codec, tag = copies[video.stream.index].codec_context, video.stream.codec_context.codec_tag
    codec.framerate = video.rate
    if pixel_aspect := video.stream.sample_aspect_ratio:  # the container's, if it states one
        codec.sample_aspect_ratio = pixel_aspect
    if choice.keeps_tag and tag.isprintable():
        codec.codec_tag = tag
    return copies


def _candidates(video: OpenVideo) -> Iterator[CopyFormat]:
    suffix = video.path.suffix.lower()
    if any(track.name == "pcm_bluray" for track in audio_tracks(video)):
        yield _BLU_RAY  # a plain transport stream would take this audio too, but as mere data
    usual = _USUAL.get(suffix)
    # The transport stream muxer refuses nothing, so it is not asked about other formats' codecs.
    if usual and (usual is not _TS or video.container.format.name == "mpegts"):
        yield usual
    yield _MATROSKA
    if suffix in _OLDER:
        yield CopyFormat(suffix, _OLDER[suffix])
    yield _MOV
