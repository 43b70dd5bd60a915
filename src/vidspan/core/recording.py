"""When, with what and how a video was recorded."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple


class Recording(NamedTuple):
    started: str = ""  # ISO 8601, with an offset from UTC only if the file makes it certain
    camera: str = ""
    pixels: int | None = None  # of a frame. None if that is yet to be read.
    caveat: str = ""  # what of the file is not searched, or is timed by a guess

    def time_at(self, seconds: float) -> datetime | None:
        """The clock time at some point of the video, if it is known."""
        if not self.started:
            return None
        return datetime.fromisoformat(self.started) + timedelta(milliseconds=round(1000 * seconds))


def as_instant(time: datetime) -> datetime:
    """Takes a time without a zone for UTC, as MP4's specification does, so that any two compare."""
    return time if time.tzinfo else time.replace(tzinfo=UTC)
