"""Cutting by stream copy, without re-encoding. The clip starts at the preceding keyframe."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from vidspan.core.errors import VideoError
from vidspan.media.audio import audio_tracks
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.cutting import TOLERANCE_SECONDS, VideoSpan, open_output
from vidspan.media.timing import Clock

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".webm": "webm", ".avi": "avi", ".ts": "mpegts"}
_SUFFIXES = {".m4v": ".mp4", ".mxf": ".mov", ".mts": ".ts", ".m2ts": ".ts"}
_SLACK_SECONDS = 2.0  # how far audio may be interleaved before or after its video


def copy_suffix(video: Path) -> str:
    """The source's container format if it is writable, as it supports the codecs; else Matroska."""
    suffix = _SUFFIXES.get(video.suffix.lower(), video.suffix.lower())
    return suffix if suffix in _CONTAINERS else ".mkv"


def write_copy(span: VideoSpan, target: Path) -> None:
    container = _CONTAINERS.get(copy_suffix(span.video), "matroska")
    with open_video(span.video) as video, open_output(target, container, span.video) as output:
        keyframe = _keyframe_before(span)
        sources = [video.stream, *audio_tracks(video)]
        copies = {s.index: output.add_stream_from_template(s, opaque=True) for s in sources}
        for source in sources:
            copies[source.index].metadata.update(source.metadata)
            copies[source.index].metadata.pop("timecode", None)  # it would be of another frame
        has_begun = False
        for packet, shown, decoded in _timed_packets(video, keyframe - _SLACK_SECONDS, sources):
            if decoded > span.end + _SLACK_SECONDS:
                break
            is_video = packet.stream_index == video.stream.index
            has_begun |= is_video and shown == keyframe
            # Frames shown before the keyframe reference frames from before it.
            is_inside = shown >= keyframe and decoded < span.end - TOLERANCE_SECONDS
            if is_inside and (has_begun or not is_video):
                shift = round((keyframe + video.origin) / packet.time_base)
                packet.pts = None if packet.pts is None else packet.pts - shift
                packet.dts = None if packet.dts is None else packet.dts - shift
                packet.stream = copies[packet.stream_index]
                output.mux(packet)


def _keyframe_before(span: VideoSpan) -> float:
    """The time of the last keyframe at or before the span's start, or else of the first one."""
    margin, latest = _SLACK_SECONDS, span.start + TOLERANCE_SECONDS
    while True:
        with open_video(span.video) as video:
            if span.duration is not None and not Clock(video).can_seek(span.duration):
                raise VideoError(f"{span.video}: its timestamps jump. Export it without --copy.")
            keyframes, last = list[float](), -1.0
            for packet, shown, _ in _timed_packets(video, span.start - margin, [video.stream]):
                last = max(last, shown + float((packet.duration or 0) * packet.time_base))
                if packet.is_keyframe and (not keyframes or shown <= latest):
                    keyframes.append(shown)
                if keyframes and shown > span.start + _SLACK_SECONDS:
                    break
        if keyframes and last > span.start and (keyframes[-1] <= latest or margin > span.start):
            return keyframes[-1]
        if margin > span.start:
            raise VideoError(f"{span.video}: it ends before {span.start:g} s. Check the times.")
        margin *= 4


def _timed_packets(
    video: OpenVideo, start: float, streams: list[Any]
) -> Iterator[tuple[Any, float, float]]:
    """Yields (packet, presentation time, decoding time) from about `start`."""
    if start > 0:
        video.seek(start)
    by_decoding_time = Clock(video).by_decoding_time
    for packet in video.packets(*streams):
        if packet.size and (stamps := [t for t in (packet.pts, packet.dts) if t is not None]):
            times = [float(stamp * packet.time_base) - video.origin for stamp in stamps]
            yield packet, times[-1 if by_decoding_time else 0], times[-1]
