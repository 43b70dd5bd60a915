"""A moment to export."""

from dataclasses import dataclass

from vidspan.core.errors import printable
from vidspan.media.cutting import VideoSpan


@dataclass(frozen=True)
class Cut(VideoSpan):
    score: float | None = None
    query: str | None = None
    said: str | None = None

    @property
    def name(self) -> str:
        return printable(self.video.name)

    @property
    def caption(self) -> str:
        """The spoken text, query or file name, as one line that is safe in every format."""
        return printable(" ".join((self.said or self.query or self.video.name).split()))
