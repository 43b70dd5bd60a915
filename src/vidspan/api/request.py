"""The parameters of a search, validated before any slow work."""

import math
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from vidspan.api.teaching import LabelSet
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_EXCLUSIONS, MAX_IMAGES, MAX_QUERIES, MAX_RESULTS
from vidspan.core.quality import Quality
from vidspan.core.recording import as_instant
from vidspan.core.tracks import Box
from vidspan.datasets.query_files import read_queries
from vidspan.search.filters import RecordingFilter
from vidspan.search.pipeline import Limits
from vidspan.search.where import DIRECTIONS, Where
from vidspan.streams.registry import match_values

if TYPE_CHECKING:
    from PIL.Image import Image

__all__ = [
    "DIRECTIONS",
    "Request",
    "check_min_score",
    "check_query",
    "match_values",
    "parse_quality",
    "read_queries",
]

Queries = str | Sequence[str] | None
_Image: TypeAlias = "str | os.PathLike[str] | Image"
Images: TypeAlias = "_Image | Sequence[_Image] | None"
When = str | date | None
Zone = str | Sequence[float] | None
DEFAULT_GAP_SECONDS = 60.0  # before what `--then` names


@dataclass(frozen=True)
class Request:
    query: str | None = None
    images: tuple[Path | bytes, ...] = ()
    at: float | None = None  # seconds, if the image is a video
    box: Box | None = None  # a thing in that frame, which is then the image
    match: str = "seen"
    top: int = 5
    offset: int = 0
    min_score: float | None = None
    min_length: float | None = None
    max_length: float | None = None
    all: bool = False
    sort: str = "score"
    recorded: RecordingFilter = field(default_factory=RecordingFilter)
    exclude: tuple[str, ...] = ()
    then: str | None = None
    then_within: float | None = None  # seconds
    where: Where = field(default_factory=Where)
    labels: LabelSet | None = None
    peeks: bool = False  # whether to find out if another page follows

    def __post_init__(self) -> None:
        if self.match not in (matches := match_values()):
            raise VidspanError(f"match is {excerpt(self.match)}. Try: {', '.join(matches)}.")
        if not self.images or self.query:
            check_query(self.query)
        if self.images and self.match != "seen":
            raise VidspanError("An image is matched with what is seen. Leave out --match.")
        if self.where and self.match != "seen":
            raise VidspanError("--zone and --moving apply to what is seen. Leave out --match.")
        if len(self.images) > MAX_IMAGES:
            raise VidspanError(f"{len(self.images)} images are over the limit of {MAX_IMAGES}.")
        files = [image for image in self.images if isinstance(image, Path)]
        for file in files:
            check_file(file)
        for flag, text in [("--then", self.then), *(("--not", text) for text in self.exclude)]:
            if (flag, text) != ("--then", None) and not (isinstance(text, str) and _has_ink(text)):
                raise VidspanError(f"{flag} is {excerpt(text)}. Give it some words.")
        if self.then_within is not None and not (self.then and self.then_within >= 0):
            raise VidspanError("--within takes a time, of 0 or more, before what --then names.")
        if self.at is not None and not (
            len(files) == len(self.images) == 1 and 0 <= self.at < math.inf
        ):
            raise VidspanError(
                "--at takes a time, of 0 or more, in the one video that --image names."
            )
        if self.box and self.at is None:
            raise VidspanError("frame_box is a part of a video's frame. Give frame_of too.")
        if self.sort not in ("score", "time"):
            raise VidspanError(f"sort is {excerpt(self.sort)}. Give score or time.")
        if self.top < 1:
            raise VidspanError(f"top is {self.top}. It must be 1 or more.")
        if not 0 <= self.offset < MAX_RESULTS:
            raise VidspanError(f"The offset is {self.offset}. Give 0 to {MAX_RESULTS - 1}.")
        check_min_score(self.min_score)
        low, high = self.lengths
        if not (0 <= low <= high and high > 0):
            raise VidspanError(f"No moment lasts from {low:g} to {high:g} s. Check the lengths.")

    @property
    def sentence(self) -> str:
        """What its moments are labelled with."""
        return f"{self.query}, then {self.then}" if self.query and self.then else self.query or ""

    @property
    def lengths(self) -> tuple[float, float]:
        return self.min_length or 0.0, math.inf if self.max_length is None else self.max_length

    @property
    def page(self) -> slice:
        """Paging ends at `MAX_RESULTS`, but one page may be of any size."""
        stop = min(self.offset + self.top, max(self.top, MAX_RESULTS), sys.maxsize // 2)
        return slice(self.offset, stop)

    @property
    def is_about_one_frame(self) -> bool:
        """Whether a frame and the query are all that it takes to check a moment."""
        return self.match == "seen" and not self.images and self.then is None

    @property
    def limits(self) -> Limits:
        gap = DEFAULT_GAP_SECONDS if self.then_within is None else self.then_within
        depth = math.inf if self.all else max(self.top, MAX_RESULTS)
        return Limits(
            min_score=self.min_score,
            lengths=self.lengths,
            keeps=self.recorded.keeps,
            max_gap=gap,
            max_depth=depth,
            where=self.where,
        )


def requests_with(query: Queries, arguments: Mapping[str, Any]) -> list[Request]:
    """A request for each distinct query, from the keyword arguments of `find`."""
    as_given = "at", "match", "top", "offset", "min_score", "min_length", "max_length", "all"
    settings = {name: arguments[name] for name in (*as_given, "sort", "then", "then_within")}
    settings |= {
        "images": _images(arguments["image"]),
        "labels": _labels(arguments["labels"]),
        "recorded": recording_filter(arguments["after"], arguments["before"], arguments["camera"]),
        "exclude": exclusions(arguments["exclude"]),
        "where": where_filter(arguments["zone"], arguments["moving"]),
    }
    if not isinstance(query, list | tuple):
        return [Request(cast(str | None, query), **settings)]
    if len(query) > MAX_QUERIES:
        raise VidspanError(f"{len(query):,} queries are over the limit of {MAX_QUERIES:,}.")
    if not query:
        raise VidspanError("The list of queries is empty. Give at least one sentence.")
    return list(dict.fromkeys(Request(text, **settings) for text in query))


def _images(given: Images) -> tuple[Path | bytes, ...]:
    if given is None or (isinstance(given, tuple) and not given):
        return ()
    from vidspan.media.stills import as_image_file  # imports Pillow

    listed = given if isinstance(given, list | tuple) else [given]
    return tuple(
        Path(image) if isinstance(image, str | os.PathLike) else as_image_file(image)
        for image in listed
    )


def _labels(file: str | os.PathLike[str] | None) -> LabelSet | None:
    return None if file is None else LabelSet.read(Path(file))


def recording_filter(after: When, before: When, camera: str | None) -> RecordingFilter:
    first, last = _parse_date(after), _parse_date(before)
    if first and last and as_instant(first) >= as_instant(last):
        raise VidspanError(
            f"Nothing is after {first} and before {last}. A date alone means the start of that day."
        )
    if camera is not None and not (isinstance(camera, str) and camera.strip()):
        raise VidspanError(f"The camera is {excerpt(camera)}. Give part of its make or model.")
    return RecordingFilter(first, last, camera and camera.strip())


def where_filter(zone: Zone, moving: str | None) -> Where:
    direction = moving.lower() if isinstance(moving, str) else moving
    if direction not in (None, *DIRECTIONS):
        raise VidspanError(f"moving is {excerpt(moving)}. Try: {', '.join(DIRECTIONS)}.")
    return Where(zone=parse_box(zone, "zone"), moving=direction)


def parse_box(box: Zone, name: str) -> Box | None:
    """Takes four numbers, or their text with commas between them."""
    if box is None:
        return None
    with suppress(TypeError, ValueError):
        left, top, right, bottom = map(float, box.split(",") if isinstance(box, str) else box)
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise VidspanError(
        f"The {name} is {excerpt(box)}. Give its left, top, right and bottom in fractions of the "
        "frame, as in 0.5,0,1,1 for the right half."
    )


def _parse_date(when: When) -> datetime | None:
    try:
        return None if when is None else datetime.fromisoformat(str(when).strip())
    except ValueError:
        raise VidspanError(
            f"{excerpt(when)} is not a date. Put the year first, as in 2024-05-31, "
            '"2024-05-31 14:30" or 2024-05-31T14:30+02:00.'
        ) from None


def check_query(query: object) -> None:
    if not isinstance(query, str):
        raise VidspanError(f"The query is {excerpt(query)}. Give a sentence, and then the video.")
    if not _has_ink(query):
        raise VidspanError('The query is empty. Say what is seen, as in "a dog jumps into a pool".')


def _has_ink(text: str) -> bool:
    return any(letter.isprintable() and not letter.isspace() for letter in text)


def exclusions(exclude: Queries) -> tuple[str, ...]:
    texts = exclude if isinstance(exclude, list | tuple) else [] if exclude is None else [exclude]
    if len(texts) > MAX_EXCLUSIONS:
        raise VidspanError(f"--not is given {len(texts)} times. The limit is {MAX_EXCLUSIONS}.")
    return tuple(cast(Sequence[str], texts))


def check_min_score(min_score: float | None) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise VidspanError(f"The minimum score is {min_score}. It must be from 0 to 1.")


def parse_quality(quality: str | None) -> Quality | None:
    if quality not in (None, *Quality):
        raise VidspanError(f"The quality is {excerpt(quality)}. Try: {', '.join(Quality)}.")
    return Quality(quality) if quality else None


def optional_streams(*, read_text: bool, listen: bool) -> frozenset[str]:
    """The `--match` values of the streams that these flags ask for."""
    return frozenset(["written"] * read_text + ["heard"] * listen)
