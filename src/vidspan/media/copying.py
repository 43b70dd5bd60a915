"""Cutting by stream copy, without re-encoding. The clip starts at the preceding keyframe."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from av.container import OutputContainer

from vidspan.core.errors import VideoError, warn
from vidspan.core.progress import Report
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.copy_formats import REMEDY, CopyFormat, add_copies, copied_streams
from vidspan.media.cutting import TOLERANCE_SECONDS, VideoSpan, open_output
from vidspan.media.metadata import VideoMetadata, read_metadata
from vidspan.media.timing import Clock

_SLACK_SECONDS = 2.0  # how far audio may be interleaved before or after its video
_TELEMETRY = ("GoPro MET", "DJI meta", "CAMM", "Timed Metadata Media Handler")  # by handler


def write_copy(span: VideoSpan, choice: CopyFormat, target: Path, report: Report) -> None:
    """Writes the clip, reads it back, and warns of whatever the source has and it lacks."""
    source, keyframe = read_metadata(span.video), _keyframe_before(span)
    with (
        open_video(span.video) as video,
        open_output(target, choice.container, choice.options, span.video, REMEDY) as output,
    ):
        copies = add_copies(output, video, choice)
        if timecode := source.timecode_at(keyframe):
            copies[video.stream.index].metadata["timecode"] = str(timecode)
        for time in _copy_packets(video, keyframe, span.end, output, copies):
            report(max(time - span.start, 0))
        lost = list(_uncopied(video))
    try:
        lost += _differences(source, read_metadata(target))
    except VideoError as error:
        raise VideoError(f"{span.video}: a copy of this part would not play. {REMEDY}") from error
    if lost:
        warn(f"{span.video}: a copy as {choice.suffix} does not keep its {' or its '.join(lost)}.")


def _copy_packets(
    video: OpenVideo, keyframe: float, end: float, output: OutputContainer, copies: dict[int, Any]
) -> Iterator[float]:
    """Copies from a keyframe on, and yields the time of each packet."""
    has_begun, latest = False, dict[int, float]()
    packets = _timed_packets(video, keyframe - _SLACK_SECONDS, copied_streams(video))
    for packet, shown, decoded in packets:
        if decoded > end + _SLACK_SECONDS:
            break
        is_video = (index := packet.stream_index) == video.stream.index
        has_begun |= is_video and shown == keyframe
        # Frames shown before the keyframe reference frames from before it.
        is_inside = shown >= keyframe and decoded < end - TOLERANCE_SECONDS
        # Where two recordings were joined, their audio may overlap.
        is_due = has_begun if is_video else decoded > latest.get(index, -1)
        if is_inside and is_video and packet.is_discard:
            raise VideoError(
                f"{video.path}: it was trimmed without encoding, and a copy of this part would "
                f"show footage that was cut out. {REMEDY}"
            )
        if is_inside and is_due and not packet.is_discard:
            shift, latest[index] = round((keyframe + video.origin) / packet.time_base), decoded
            packet.pts = None if packet.pts is None else packet.pts - shift
            packet.dts = None if packet.dts is None else packet.dts - shift
            packet.stream = copies[index]
            output.mux(packet)
            yield shown


def _uncopied(video: OpenVideo) -> Iterator[str]:
    streams = video.container.streams
    if streams.subtitles:
        yield "subtitles"
    if len(streams.audio) >= len(copied_streams(video)):
        yield "audio in an unknown codec"
    handlers = (stream.metadata.get("handler_name", "") for stream in streams.data)
    if any(name in handler for handler in handlers for name in _TELEMETRY):
        yield "telemetry"


def _differences(source: VideoMetadata, copy: VideoMetadata) -> Iterator[str]:
    if copy.channels < source.channels:
        yield "audio"
    if copy.stored_size == source.stored_size and abs(copy.width - source.width) > 1:
        yield "pixel shape" if copy.height == source.height else "rotation"


def _keyframe_before(span: VideoSpan) -> float:
    """The time of the last keyframe at or before the span's start, or else of the first one."""
    margin, latest = _SLACK_SECONDS, span.start + TOLERANCE_SECONDS
    while True:
        with open_video(span.video) as video:
            if span.duration is not None and not Clock(video).can_seek(span.duration):
                raise VideoError(f"{span.video}: its timestamps jump. {REMEDY}")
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
