"""SMPTE timecode, at any frame rate."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

_PATTERN = re.compile(r"(\d\d)[:;.](\d\d)[:;.](\d\d)[:;.](\d{2,3})")


@dataclass(frozen=True)
class Timecode:
    frame: int  # counted from 00:00:00:00
    rate: Fraction
    drops_frames: bool = False

    @classmethod
    def parse(cls, text: str, rate: Fraction) -> Self | None:
        """Returns None if the text is no timecode of this rate."""
        if not (match := _PATTERN.fullmatch(text)):
            return None
        hours, minutes, seconds, frames = map(int, match.groups())
        drops_frames, base = bool(re.search("[;.]", text)), round(rate)
        is_in_range = hours < 24 and minutes < 60 and seconds < 60 and frames < base
        if not is_in_range or (drops_frames and base % 30):
            return None
        return cls.at(3600 * hours + 60 * minutes + seconds, frames, rate, drops_frames)

    @classmethod
    def at(cls, seconds: int, frames: int, rate: Fraction, drops_frames: bool) -> Self:
        """The frame with this label. A label that drop-frame skips stands for the next frame."""
        minutes, skipped = seconds // 60, _skipped(rate, drops_frames)
        if seconds % 60 == 0 and minutes % 10:
            frames = max(frames, skipped)
        frame = seconds * round(rate) + frames - skipped * (minutes - minutes // 10)
        return cls(frame, rate, drops_frames)

    def __add__(self, frames: int) -> Self:
        return type(self)(self.frame + frames, self.rate, self.drops_frames)

    def relabelled(self, rate: Fraction, drops_frames: bool) -> Self:
        """The frame of another rate that has the same HH:MM:SS, and the same part of a second."""
        seconds, frames = self._label
        return self.at(seconds, frames * round(rate) // round(self.rate), rate, drops_frames)

    def __str__(self) -> str:
        seconds, frames = self._label
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drops_frames else ':'}{frames:02}"

    @property
    def _label(self) -> tuple[int, int]:
        base, skipped = round(self.rate), _skipped(self.rate, self.drops_frames)
        tens, rest = divmod(self.frame, 600 * base - 9 * skipped)  # ten minutes at a time
        skips = 9 * tens + max(rest - skipped, 0) // (60 * base - skipped)
        return divmod(self.frame + skips * skipped, base)


def _skipped(rate: Fraction, drops_frames: bool) -> int:
    """The labels that are left out at the start of each minute but every tenth."""
    return round(rate) // 15 * drops_frames
