"""A moment to export."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from vidspan.core.errors import printable
from vidspan.media.cutting import VideoSpan


@dataclass(frozen=True)
class Cut(VideoSpan):
    score: float | None = None
    query: str | None = None
    said: str | None = None
    is_of_a_batch: bool = False  # of queries, so that its clip is named after its own
    written: str | None = None
    peak: float | None = None  # the time of its best frame
    verified: bool = False  # whether a second look is part of its score
    parts: tuple[VideoSpan, ...] = ()  # if it crosses files. Its own span is one of them.
    # The rest are as in `Moment`, and only JSON has them.
    matched: tuple[str, ...] = ()
    region: tuple[float, ...] | None = None
    recorded: datetime | None = None
    camera: str | None = None
    copies: tuple[str, ...] = ()
    accepted: bool = False

    @property
    def pieces(self) -> list["Cut"]:
        """A cut for each file that it crosses."""
        return [replace(self, **vars(part), parts=()) for part in self.parts] or [self]

    @property
    def name(self) -> str:
        return printable(self.video.name)

    @property
    def caption(self) -> str:
        """The quote, query or file name, as one line that is safe in every format."""
        texts = [self.query, self.quote] if self.is_of_a_batch else [self.quote or self.query]
        return one_line(": ".join(filter(None, texts)) or self.video.name)

    @property
    def quote(self) -> str:
        return one_line(self.said or self.written or "")

    @property
    def marker(self) -> str:
        """The name of its marker in a timeline, which is empty if it has none."""
        return one_line(self.query or self.quote)


def pieces_of(cuts: Iterable[Cut]) -> list[Cut]:
    return [piece for cut in cuts for piece in cut.pieces]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
