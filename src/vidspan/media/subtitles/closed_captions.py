"""CEA-608 captions, which broadcasts carry within the video's own packets (ATSC A/53)."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import av

from vidspan.core.features import Line
from vidspan.media.container import OpenVideo

CODEC = "cc_dec"
# The same in MPEG-2, H.264 and HEVC, so no frame is decoded. Five bits count the triples after it.
_CAPTION_DATA = re.compile(rb"GA94\x03(.).", re.DOTALL)
_VIDEO_CODECS = "mpeg2video", "h264", "hevc"
_PACKETS_TO_TRY = 30  # a captioned stream has the data in every picture, also in silence
_CLEAR_SCREEN = b"\xfc\x94\x2c"  # the decoder gives a caption only as it disappears

Data = tuple[float, bytes]  # with its time in seconds


def captions_in(video: OpenVideo) -> list[Line]:
    if video.stream.codec_context.codec.canonical_name not in _VIDEO_CODECS:
        return []
    found = list[Data]()
    with suppress(av.FFmpegError):
        packets = video.packets(video.stream)
        found += chain.from_iterable(_data_in(p, video) for p in islice(packets, _PACKETS_TO_TRY))
        for packet in packets if found else ():
            found += _data_in(packet, video)
    return list(decode_captions(sorted(found, key=lambda data: data[0])))


def decode_captions(timed: Iterable[Data]) -> Iterator[Line]:
    """Takes the data in the order in which it is shown."""
    decoder: Any = av.CodecContext.create(CODEC, "r")
    decoder.options, time = {"pkt_timebase": "1/1000"}, 0.0
    for stated, data in chain(timed, [(None, _CLEAR_SCREEN)]):
        time = time if stated is None else stated
        packet = av.Packet(data)
        packet.pts = round(1000 * time)
        with suppress(av.FFmpegError):
            if shown := decoder.decode2(packet):
                rows = (part.dialogue.decode(errors="replace") for part in shown)
                yield Line(shown.pts / av.time_base, time, "\n".join(rows).replace(r"\h", " "))


def _data_in(packet: "av.Packet[Any]", video: OpenVideo) -> Iterator[Data]:
    if packet.pts is not None:
        time = float(packet.pts * packet.time_base) - video.origin
        for head in _CAPTION_DATA.finditer(content := bytes(packet)):
            if count := head[1][0] & 0b11111:
                yield time, content[head.end() : head.end() + 3 * count]
