"""The answer that users get."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Moment:
    """A stretch of a video that matches a query."""

    video: str
    """The file's path, as it was given or as it was found inside a given folder."""
    start: float
    """Seconds, as a player shows them."""
    end: float
    """Seconds, as a player shows them. The frame that starts at this time is not included."""
    score: float
    """The probability that this moment overlaps a true one, with an IoU of 0.5 or more."""
    matched: tuple[str, ...] = ("seen",)
    """What matched: any of "seen", and for speech "words" and "meaning"."""
    said: str | None = None
    """The line of speech that matched, if one did."""
