"""CMX 3600 edit decision lists.

OpenTimelineIO's writer has no audio and no FCM lines, and makes all 29.97 timecode drop-frame.
"""

from collections.abc import Sequence
from fractions import Fraction

from opentimelineio import opentime

from vidspan.core.errors import printable, warn
from vidspan.exporting.conforming import Event, events_of, timeline_start
from vidspan.exporting.selection import Cut

_MAX_TITLE_LENGTH = 70
_MODES = {True: "FCM: DROP FRAME", False: "FCM: NON-DROP FRAME"}


def as_edl(cuts: Sequence[Cut], title: str) -> bytes:
    events = events_of(cuts)
    rate, mode = events[0].media.rate, events[0].media.drops_frames
    if any(event.media.rate != rate for event in events):
        warn(
            f"An EDL has one frame rate, here {float(rate):.5g}, so moments at other rates may "
            "not conform exactly. OTIO and XML keep each moment's rate."
        )
    lines, record_mode = [f"TITLE: {title[:_MAX_TITLE_LENGTH]}", _MODES[mode], ""], mode
    position = round(timeline_start(events[0].media).value)
    for number, event in enumerate(events, 1):
        (start, length), media = _at_rate(rate, event), event.media
        if (event_mode := media.drops_frames and media.rate == rate) != mode:
            lines.append(_MODES[mode := event_mode])
        times = [_timecode(frame, rate, mode) for frame in (start, start + length)]
        times += [_timecode(frame, rate, record_mode) for frame in (position, position + length)]
        tracks = ("V", "B", "AA/V")[min(media.metadata.channels, 2)]
        lines += [
            f"{number:03}  {media.reel:8} {tracks:5} C        {' '.join(times)}",
            f"* FROM CLIP NAME: {event.cut.name}",
            f"* FROM FILE: {printable(str(event.cut.video.absolute()))}",
            f"* COMMENT: {event.cut.caption}",
            "",
        ]
        position += length
    return "\r\n".join(lines).encode()


def _at_rate(rate: Fraction, event: Event) -> tuple[int, int]:
    """An event's start and length in frames at `rate`. The start keeps its HH:MM:SS."""
    source_rate = event.media.rate
    start = round(Fraction(event.start * round(rate), round(source_rate)))
    return start, max(round(event.length * rate / source_rate), 1)


def _timecode(frame: int, rate: Fraction, drops_frames: bool) -> str:
    time = opentime.RationalTime(frame, float(rate))
    return str(opentime.to_timecode(time, float(rate), drops_frames))
