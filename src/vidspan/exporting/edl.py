"""CMX 3600 edit decision lists.

OpenTimelineIO's writer has no audio and no FCM lines, and makes all 29.97 timecode drop-frame.
"""

from collections.abc import Sequence

from vidspan.core.errors import printable, warn
from vidspan.exporting.conforming import broadcast_rate, drops_frames, events_of, timeline_start
from vidspan.exporting.selection import Cut

_MAX_TITLE_LENGTH = 70
_MODES = {True: "FCM: DROP FRAME", False: "FCM: NON-DROP FRAME"}


def as_edl(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)
    rate = broadcast_rate(events[0].media.rate)
    if any(event.media.rate != rate for event in events):
        warn(
            f"An EDL has one frame rate, here {float(rate):.5g}, so moments at other rates may "
            "not conform exactly. OTIO, XML and FCPXML keep each video's rate."
        )
    position = timeline_start(events[0].media, rate)
    mode = position.drops_frames
    lines = [f"TITLE: {title[:_MAX_TITLE_LENGTH]}", _MODES[mode], ""]
    for number, event in enumerate(events, 1):
        media, cut, (_, length) = event.media, event.cut, event.at(rate)
        if drops_frames(media, rate) != mode:
            lines.append(_MODES[mode := not mode])
        start = (media.first + event.start).relabelled(rate, mode)
        times = start, start + length, position, position + length
        tracks = ("V", "B", "AA/V")[min(media.metadata.channels, 2)]
        lines += [
            f"{number:03}  {media.reel:8} {tracks:5} C        {' '.join(map(str, times))}",
            f"* FROM CLIP NAME: {cut.name}",
            f"* FROM FILE: {printable(str(media.path))}",
            f"* COMMENT: {cut.caption}",
            *[f"* LOC: {position} YELLOW  {cut.marker}"] * bool(cut.marker),
            "",
        ]
        position += length
    return "\r\n".join(lines).encode()
