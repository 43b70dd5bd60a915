"""A piece of a video without encoding it again. It starts at the key frame before its start."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av

from vidspan.core.errors import VideoError
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.cutting import TOLERANCE_SECONDS, Piece, writing
from vidspan.media.sound import tracks_of
from vidspan.media.timing import Clock

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".webm": "webm", ".avi": "avi", ".ts": "mpegts"}
_SUFFIXES = {".m4v": ".mp4", ".mxf": ".mov", ".mts": ".ts", ".m2ts": ".ts"}
_SLACK_SECONDS = 2.0  # by which sound may be stored ahead of its picture, or behind it


def suffix_for_a_copy(video: Path) -> str:
    """Its own kind of file if that can be written, as it surely holds the codecs."""
    suffix = _SUFFIXES.get(video.suffix.lower(), video.suffix.lower())
    return suffix if suffix in _CONTAINERS else ".mkv"


def write_copy(piece: Piece, target: Path) -> None:
    container = _CONTAINERS.get(suffix_for_a_copy(piece.video), "matroska")
    with open_video(piece.video) as video, writing(target, container, piece.video) as output:
        key = _key_frame_before(piece)
        sources = [video.stream, *tracks_of(video)]
        copies = {own.index: output.add_stream_from_template(own, opaque=True) for own in sources}
        for source in sources:
            copies[source.index].metadata.update(source.metadata)
            copies[source.index].metadata.pop("timecode", None)  # it would be of another frame
        has_begun = False
        for packet, shown, decoded in _timed(video, key - _SLACK_SECONDS, sources):
            if decoded > piece.end + _SLACK_SECONDS:
                break
            is_picture = packet.stream_index == video.stream.index
            has_begun |= is_picture and shown == key
            # What is shown before the key frame needs frames from before it.
            if (
                (has_begun or not is_picture)
                and shown >= key
                and decoded < piece.end - TOLERANCE_SECONDS
            ):
                shift = round((key + video.origin) / packet.time_base)
                packet.pts, packet.dts = (
                    None if t is None else t - shift for t in (packet.pts, packet.dts)
                )
                packet.stream = copies[packet.stream_index]
                output.mux(packet)


def _key_frame_before(piece: Piece) -> float:
    """Its time, or the first one's if none comes before."""
    early = _SLACK_SECONDS
    while True:
        with open_video(piece.video) as video:
            if piece.duration is not None and not Clock(video).can_seek(piece.duration):
                raise VideoError(f"{piece.video}: its clock jumps. Export it without --copy.")
            keys, last = list[float](), -1.0
            for packet, shown, _ in _timed(video, piece.start - early, [video.stream]):
                last = max(last, shown + float((packet.duration or 0) * packet.time_base))
                if packet.is_keyframe and (not keys or shown <= piece.start + TOLERANCE_SECONDS):
                    keys.append(shown)
                if keys and shown > piece.start + _SLACK_SECONDS:
                    break
        if (
            keys
            and last > piece.start
            and (keys[-1] <= piece.start + TOLERANCE_SECONDS or early > piece.start)
        ):
            return keys[-1]
        if early > piece.start:
            raise VideoError(f"{piece.video}: it ends before {piece.start:g} s. Check the times.")
        early *= 4


def _timed(
    video: OpenVideo, start: float, streams: list[Any]
) -> Iterator[tuple[Any, float, float]]:
    """Packets from about `start`, with the times at which each is shown and decoded."""
    if start > 0:
        video.container.seek(int((start + video.origin) * av.time_base))
    by_decoding_time = Clock(video).by_decoding_time
    for packet in video.packets(*streams):
        if packet.size and (stamps := [t for t in (packet.pts, packet.dts) if t is not None]):
            times = [float(stamp * packet.time_base) - video.origin for stamp in stamps]
            yield packet, times[-1 if by_decoding_time else 0], times[-1]
