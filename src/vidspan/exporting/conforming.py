"""Moments in frames and timecode, as an editing program counts them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import opentime

from vidspan.core.errors import excerpt, warn
from vidspan.exporting.selection import Cut
from vidspan.media.facts import Facts, facts_of

_RATES = [Fraction(n) for n in (30, 24, 25, 48, 50, 60)] + [
    Fraction(n * 1000, 1001) for n in (24, 30, 60)
]
_NEAR = 0.02  # a phone's varying rate lies so near the one that it aims at
_LONGEST_REEL_NAME = 32
_NOT_REELS = {"", "AX", "BL", "BLK", "BLACK", "BARS"}  # an EDL gives these other meanings


@dataclass(frozen=True)
class Media:
    facts: Facts
    rate: Fraction  # one for which there is timecode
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
            last = max(own.end for own in cuts if own.video == cut.video)
            known[cut.video] = _media(cut, last, {media.reel for media in known.values()})
        media = known[cut.video]
        start, end = (_frames(time, media.facts, media.rate) for time in (cut.start, cut.end))
        start = min(start, media.frames - 1)
        events.append(
            Event(cut, media, media.first + start, max(min(end, media.frames) - start, 1))
        )
    return events


def timeline_start(media: Media) -> opentime.RationalTime:
    """One hour, in that media's timecode, as editors expect."""
    mark = ";" if media.drops_frames else ":"
    return opentime.from_timecode(f"01:00:00{mark}00", float(media.rate))


def _frames(seconds: float, facts: Facts, rate: Fraction) -> int:
    return max(round((Fraction(seconds) - Fraction(facts.first_time)) * rate), 0)


def _media(cut: Cut, last: float, taken: set[str]) -> Media:
    facts = facts_of(cut.video)
    rate = min(_RATES, key=lambda own: abs(own / facts.rate - 1))
    if abs(rate / facts.rate - 1) > _NEAR:  # editors place such footage by time
        rate = next(
            (own for own in _RATES if not (own % facts.rate and facts.rate % own)), _RATES[0]
        )
    timecode, first, drops_frames = facts.timecode, 0, False
    try:
        if timecode:
            drops_frames = bool(re.search("[;.]", timecode))
            plain = re.sub(
                r"\D(\d+)$", r";\1" if drops_frames else r":\1", timecode.replace(";", ":")
            )
            first = round(opentime.from_timecode(plain, float(rate)).value)
    except ValueError:
        warn(
            f"{cut.video}: its timecode {excerpt(timecode)} does not fit its rate, and is left out."
        )
        drops_frames = False
    frames = max(_frames(cut.duration or facts.duration or last, facts, rate), 1)
    return Media(facts, rate, first, frames, drops_frames, _reel(facts, cut.video, taken))


def _reel(facts: Facts, video: Path, taken: set[str]) -> str:
    """The embedded name, which files from one tape share, or else one from the file's name."""
    name = re.sub(r"[^\w-]", "_", facts.reel or video.stem, flags=re.ASCII)[:_LONGEST_REEL_NAME]
    unique, number = name, 1
    while unique.upper() in _NOT_REELS or (unique in taken and not facts.reel):
        number += 1
        unique = f"{name[: _LONGEST_REEL_NAME - 4]}_{number}"
    return unique
