"""Work on several videos in this process, whose decoders feed one encoder."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from vidspan.core.ahead import map_ahead
from vidspan.core.errors import VideoError
from vidspan.core.features import VideoFeatures
from vidspan.core.machine import usable_cores
from vidspan.core.progress import Progress, Report
from vidspan.core.quality import Quality
from vidspan.encoders.encoder import Encoder
from vidspan.library.store import FeatureStore, default_home

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_CORES_PER_DECODER = 4
_MOST_DECODERS = 8


def each(
    work: Callable[[FeatureStore, _Item], _Result],
    items: Sequence[_Item],
    store: FeatureStore,
    decoders: int | None = None,
) -> Generator[_Result | VideoError]:
    """In order. A video that cannot be used gives its error, and the others go on."""
    stoppable = _Stoppable(store.progress)
    store = store.reporting_to(stoppable)

    def attempt(item: _Item) -> _Result | VideoError:
        try:
            return work(store, item)
        except VideoError as error:
            return error

    count = decoders or min(usable_cores() // _CORES_PER_DECODER, _MOST_DECODERS)
    if min(count, len(items)) > 1:
        return map_ahead(attempt, items, threads=count, depth=4 * count, on_leaving=stoppable.stop)
    return (attempt(item) for item in items)


def features_of_each(
    videos: Sequence[Path],
    encoder: Encoder,
    quality: Quality | None,
    progress: Progress,
    decoders: int | None = None,
) -> Generator[VideoFeatures | VideoError]:
    store = FeatureStore(default_home(), progress)
    results = each(lambda own, path: own.features(path, encoder, quality), videos, store, decoders)
    with closing(results):
        for _ in progress.each("Videos", videos):
            yield next(results)


class _Stoppable(Progress):
    """Ctrl-C reaches only the main thread. This passes it on when a thread next reports."""

    def __init__(self, shown: Progress) -> None:
        self._shown, self._stopped = shown, threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    @contextmanager
    def task(self, label: str, total: float | None = None, done: float = 0) -> Iterator[Report]:
        with self._shown.task(label, total, done) as show:

            def report(now_done: float) -> None:
                if self._stopped.is_set():
                    raise KeyboardInterrupt
                show(now_done)

            yield report
