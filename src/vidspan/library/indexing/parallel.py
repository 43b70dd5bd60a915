"""Processes several videos at once on threads, whose decoders feed one encoder."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

from vidspan.core.errors import VideoError
from vidspan.core.machine import usable_cores
from vidspan.core.prefetch import prefetch_map
from vidspan.core.progress import Progress, Stoppable

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_CORES_PER_DECODER = 4
_MAX_DECODERS = 8


def map_videos(
    work: Callable[[_Item, Progress], _Result], items: Sequence[_Item], progress: Progress
) -> Generator[_Result | VideoError]:
    """Yields results in order. An unusable video yields its error, and the rest continue."""
    stoppable = Stoppable(progress)

    def attempt(item: _Item) -> _Result | VideoError:
        try:
            return work(item, stoppable)
        except VideoError as error:
            return error

    if min(count := decoder_count(), len(items)) <= 1:
        return (attempt(item) for item in items)
    return prefetch_map(attempt, items, threads=count, depth=4 * count, on_close=stoppable.stop)


def decoder_count() -> int:
    """At least two, if there are two cores: one decoder leaves them idle between its steps."""
    cores = usable_cores()
    return min(max(cores // _CORES_PER_DECODER, 2), cores, _MAX_DECODERS)
