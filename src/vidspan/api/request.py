"""The parameters of a search, validated before any slow work."""

import math
from dataclasses import dataclass
from pathlib import Path

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.quality import Quality
from vidspan.streams.registry import match_values

__all__ = ["Request", "check_min_score", "check_query", "match_values", "parse_quality"]


@dataclass(frozen=True)
class Request:
    query: str | None = None
    image: Path | bytes | None = None
    at: float | None = None  # seconds, if the image is a video
    match: str = "seen"
    top: int = 5
    offset: int = 0
    min_score: float | None = None
    min_length: float | None = None
    max_length: float | None = None

    def __post_init__(self) -> None:
        if self.match not in (matches := match_values()):
            raise VidspanError(f"match is {excerpt(self.match)}. Try: {', '.join(matches)}.")
        if self.image is None:
            check_query(self.query)
        elif self.query or self.match != "seen":
            raise VidspanError("An image is a query by itself. Leave out the sentence and --match.")
        elif isinstance(self.image, Path):
            check_file(self.image)
        if self.at is not None and not (isinstance(self.image, Path) and 0 <= self.at < math.inf):
            raise VidspanError("--at takes a time, of 0 or more, in the video that --image names.")
        if self.top < 1:
            raise VidspanError(f"top is {self.top}. It must be 1 or more.")
        if not 0 <= self.offset < MAX_RESULTS:
            raise VidspanError(f"The offset is {self.offset}. Give 0 to {MAX_RESULTS - 1}.")
        check_min_score(self.min_score)
        low, high = self.lengths
        if not (0 <= low <= high and high > 0):
            raise VidspanError(f"No moment lasts from {low:g} to {high:g} s. Check the lengths.")

    @property
    def lengths(self) -> tuple[float, float]:
        return self.min_length or 0.0, math.inf if self.max_length is None else self.max_length

    @property
    def page(self) -> slice:
        return slice(self.offset, min(self.offset + self.top, MAX_RESULTS))


def check_query(query: object) -> None:
    if not isinstance(query, str):
        raise VidspanError(f"The query is {excerpt(query)}. Give a sentence, and then the video.")
    if not any(letter.isprintable() and not letter.isspace() for letter in query):
        raise VidspanError('The query is empty. Say what is seen, as in "a dog jumps into a pool".')


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise VidspanError(f"The minimum score is {min_score}. It must be from 0 to 1.")


def parse_quality(quality: str | None) -> Quality | None:
    if quality not in (None, *Quality):
        raise VidspanError(f"The quality is {excerpt(quality)}. Give fast, balanced or best.")
    return Quality(quality) if quality else None


def optional_streams(*, read_text: bool, listen: bool) -> frozenset[str]:
    """The `--match` values of the streams that these flags ask for."""
    return frozenset(["written"] * read_text + ["heard"] * listen)
