"""The rule for bad files: one that was named is an error, and one in a folder is skipped."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from vidspan.core.errors import VideoError, warn
from vidspan.library.places import Place, places_in
from vidspan.media.container import probe_duration

_Result = TypeVar("_Result")


def checked_places(given: Sequence[str]) -> list[Place]:
    """Those that were named are checked now, before any slow work."""
    places = places_in(given)
    for place in places:
        if place.is_named:
            probe_duration(Path(place.name))
    return places


def is_fatal(bad: Place, bad_count: int, places: Sequence[Place]) -> bool:
    """The last of a folder's files is an error too, as nothing would be left."""
    return bad.is_named or bad_count == len(places)


def usable(
    places: Sequence[Place], results: Generator[_Result | VideoError]
) -> Iterator[tuple[Place, _Result]]:
    """Pairs each video with its result."""
    skipped = 0
    with closing(results):
        for place, result in zip(places, results, strict=True):
            if not isinstance(result, VideoError):
                yield place, result
            elif is_fatal(place, skipped := skipped + 1, places):
                raise result
            else:
                warn(f"Skipped {result}")
