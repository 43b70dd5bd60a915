"""Converting moments to frames and timecode, as editing programs count them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import opentime

from vidspan.core.errors import excerpt, warn
from vidspan.exporting.selection import Cut
from vidspan.media.metadata import VideoMetadata, read_metadata

_RATES = [Fraction(n) for n in (30, 24, 25, 48, 50, 60)] + [
    Fraction(n * 1000, 1001) for n in (24, 30, 60)
]
_RATE_TOLERANCE = 0.02  # a phone's variable frame rate is this close to its nominal one
_MAX_REEL_LENGTH = 32
_RESERVED_REELS = {"", "AX", "BL", "BLK", "BLACK", "BARS"}  # an EDL gives these other meanings


@dataclass(frozen=True)
class Media:
    metadata: VideoMetadata
    rate: Fraction  # a standard timecode rate
    first: int  # the first frame's timecode, in frames
    frames: int
    drops_frames: bool
    reel: str


@dataclass(frozen=True)
class Event:
    cut: Cut
    media: Media
    start: int  # timecode, in the media's frames
    length: int


def events_of(cuts: Sequence[Cut]) -> list[Event]:
    known: dict[Path, Media] = {}
    events = []
    for cut in cuts:
        if cut.video not in known:
            last = max(other.end for other in cuts if other.video == cut.video)
            known[cut.video] = _media(cut, last, {media.reel for media in known.values()})
        media = known[cut.video]
        start, end = (_frames(time, media.metadata, media.rate) for time in (cut.start, cut.end))
        start = min(start, media.frames - 1)
        length = max(min(end, media.frames) - start, 1)
        events.append(Event(cut, media, media.first + start, length))
    return events


def timeline_start(media: Media) -> opentime.RationalTime:
    """01:00:00:00 in the media's timecode, where editors expect a timeline to start."""
    mark = ";" if media.drops_frames else ":"
    return opentime.from_timecode(f"01:00:00{mark}00", float(media.rate))


def _frames(seconds: float, metadata: VideoMetadata, rate: Fraction) -> int:
    return max(round((Fraction(seconds) - Fraction(metadata.first_time)) * rate), 0)


def _media(cut: Cut, last: float, taken: set[str]) -> Media:
    metadata = read_metadata(cut.video)
    rate = min(_RATES, key=lambda r: abs(r / metadata.rate - 1))
    if abs(rate / metadata.rate - 1) > _RATE_TOLERANCE:  # editors place such footage by time
        related = (r for r in _RATES if r % metadata.rate == 0 or metadata.rate % r == 0)
        rate = next(related, _RATES[0])
    timecode, first, drops_frames = metadata.timecode, 0, False
    try:
        if timecode:
            drops_frames = bool(re.search("[;.]", timecode))
            last_field = r";\1" if drops_frames else r":\1"
            plain = re.sub(r"\D(\d+)$", last_field, timecode.replace(";", ":"))
            first = round(opentime.from_timecode(plain, float(rate)).value)
    except ValueError:
        warn(f"{cut.video}: its timecode {excerpt(timecode)} does not fit its rate, so is ignored.")
        drops_frames = False
    frames = max(_frames(cut.duration or metadata.duration or last, metadata, rate), 1)
    return Media(metadata, rate, first, frames, drops_frames, _reel(metadata, cut.video, taken))


def _reel(metadata: VideoMetadata, video: Path, taken: set[str]) -> str:
    """The embedded reel name, which files from one tape share, or else one from the file name."""
    name = re.sub(r"[^\w-]", "_", metadata.reel or video.stem, flags=re.ASCII)[:_MAX_REEL_LENGTH]
    unique, number = name, 1
    while unique.upper() in _RESERVED_REELS or (unique in taken and not metadata.reel):
        number += 1
        unique = f"{name[: _MAX_REEL_LENGTH - 4]}_{number}"
    return unique
