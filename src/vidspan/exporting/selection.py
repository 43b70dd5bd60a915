"""A moment to export."""

from dataclasses import dataclass

from vidspan.core.errors import printable
from vidspan.media.cutting import VideoSpan


@dataclass(frozen=True)
class Cut(VideoSpan):
    score: float | None = None
    query: str | None = None
    said: str | None = None
    is_of_a_batch: bool = False  # of queries, so that its clip is named after its own

    @property
    def name(self) -> str:
        return printable(self.video.name)

    @property
    def caption(self) -> str:
        """The spoken text, query or file name, as one line that is safe in every format."""
        texts = [self.query, self.said] if self.is_of_a_batch else [self.said or self.query]
        return printable(" ".join((": ".join(filter(None, texts)) or self.video.name).split()))
