"""Converting moments to frames and timecode, as editing programs count them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from vidspan.core.errors import excerpt, warn
from vidspan.core.timecode import Timecode
from vidspan.exporting.selection import Cut
from vidspan.media.container import OpenVideo, open_video
from vidspan.media.cutting import TOLERANCE_SECONDS
from vidspan.media.frame_times import packet_times
from vidspan.media.metadata import VideoMetadata, read_metadata

_RATES = [Fraction(n) for n in (30, 24, 25, 48, 50, 60, 90, 96, 100, 120, 200, 240)] + [
    Fraction(n * 1000, 1001) for n in (24, 30, 48, 60, 120, 240)
]
_RATE_TOLERANCE = 0.02  # a phone's variable frame rate is this close to its nominal one
_MAX_BROADCAST_RATE = 60
_MAX_REEL_LENGTH = 32
_RESERVED_REELS = {"", "AX", "BL", "BLK", "BLACK", "BARS"}  # an EDL gives these other meanings


@dataclass(frozen=True, eq=False)
class Media:
    path: Path  # absolute
    metadata: VideoMetadata
    first: Timecode  # of its first frame, at a standard rate
    frames: int
    reel: str

    @property
    def rate(self) -> Fraction:
        return self.first.rate


@dataclass(frozen=True)
class Event:
    cut: Cut
    media: Media
    start: int  # in the media's frames, from its first
    length: int

    def at(self, rate: Fraction) -> tuple[int, int]:
        """Its start and length in frames of another rate. None of them shows what lies outside."""
        ends = self.start, self.start + self.length
        start, stop = (math.ceil(frame * rate / self.media.rate) for frame in ends)
        return start, max(stop - start, 1)


def events_of(cuts: Sequence[Cut], *, for_final_cut: bool = False) -> list[Event]:
    by_video, events, reels = defaultdict[Path, list[Cut]](list), dict[Cut, Event](), set[str]()
    for cut in cuts:
        by_video[cut.video].append(cut)
    for path, own in by_video.items():
        reels.add((media := _media(own, reels, for_final_cut)).reel)
        with open_video(path) as video:
            events |= {cut: _event(cut, media, video) for cut in own}
    return [events[cut] for cut in cuts]


def timeline_start(media: Media, rate: Fraction) -> Timecode:
    """01:00:00:00, where editors expect a timeline to start, drop-frame if the media is."""
    return Timecode.at(3600, 0, rate, drops_frames(media, rate))


def drops_frames(media: Media, rate: Fraction) -> bool:
    """Whether its timecode stays drop-frame at this rate."""
    return media.first.drops_frames and round(rate) % 30 == 0


def broadcast_rate(rate: Fraction) -> Fraction:
    """Halves a high rate until it is one that an EDL or a Final Cut Pro project can have."""
    if rate == 90:
        return Fraction(30)
    is_usual = rate <= _MAX_BROADCAST_RATE and round(rate) != 48
    return rate if is_usual else broadcast_rate(rate / 2)


def _event(cut: Cut, media: Media, video: OpenVideo) -> Event:
    """Takes the frames that a clip of the moment would have."""
    metadata, rate, time = media.metadata, media.rate, cut.start + TOLERANCE_SECONDS
    start = math.floor((time - metadata.first_time) * rate)
    # Between two frames of a constant rate, or on one of a variable rate.
    if start != _frames(cut.start, metadata, rate):
        shown = packet_times(video, metadata, time, time, cut.duration)
        if shown and cut.start - shown[0] < 1.01 / metadata.rate:
            start = _frames(shown[0], metadata, rate)
    start = min(max(start, 0), media.frames - 1)
    stop = min(_frames(cut.end, metadata, rate), media.frames)
    return Event(cut, media, start, max(stop - start, 1))


def _frames(seconds: float, metadata: VideoMetadata, rate: Fraction) -> int:
    """The number of frames that start before this time."""
    return max(math.ceil((seconds - TOLERANCE_SECONDS - metadata.first_time) * rate), 0)


def _media(cuts: Sequence[Cut], taken: set[str], for_final_cut: bool) -> Media:
    metadata = read_metadata(path := cuts[0].video)
    rate = min(_RATES, key=lambda r: abs(r / metadata.rate - 1))
    if abs(rate / metadata.rate - 1) > _RATE_TOLERANCE:  # editors place such footage by time
        rate = next(_related(metadata.rate), _RATES[0])
    if (first := Timecode.parse(metadata.timecode, rate)) is None and metadata.timecode:
        stated = excerpt(metadata.timecode)
        warn(f"{path}: its timecode {stated} does not fit its rate, so is ignored.")
    if for_final_cut and metadata.is_timecode_private:
        first = None  # it takes such a file to start at 0, and rejects any other start
    duration = cuts[0].duration or metadata.duration or max(cut.end for cut in cuts)
    frames = max(round((duration - metadata.first_time) * rate), 1)
    reel = _reel(metadata, path, taken)
    return Media(path.absolute(), metadata, first or Timecode(0, rate), frames, reel)


def _related(rate: Fraction) -> Iterator[Fraction]:
    usual = (other for other in _RATES if other <= _MAX_BROADCAST_RATE)
    return (other for other in usual if other % rate == 0 or rate % other == 0)


def _reel(metadata: VideoMetadata, video: Path, taken: set[str]) -> str:
    """The embedded reel name, which files from one tape share, or else one from the file name."""
    name = re.sub(r"[^\w-]", "_", metadata.reel or video.stem, flags=re.ASCII)[:_MAX_REEL_LENGTH]
    unique, number = name, 1
    while unique.upper() in _RESERVED_REELS or (unique in taken and not metadata.reel):
        number += 1
        unique = f"{name[: _MAX_REEL_LENGTH - 4]}_{number}"
    return unique
