"""What is exported."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vidspan.core.errors import printable
from vidspan.core.features import Curve
from vidspan.media.cutting import Piece

CurveOf = Callable[[Path], Curve | None]


@dataclass(frozen=True)
class Cut(Piece):
    score: float | None = None
    query: str | None = None
    said: str | None = None

    @property
    def name(self) -> str:
        return printable(self.video.name)

    @property
    def caption(self) -> str:
        """On one line, with nothing in it that a format cannot hold."""
        return printable(" ".join((self.said or self.query or self.video.name).split()))
