"""Bounded prefetching on background threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from itertools import repeat
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def prefetch_map(
    work: Callable[[_Item], _Result],
    items: Iterable[_Item],
    *,
    threads: int,
    depth: int,
    on_close: Callable[[], None] = lambda: None,
) -> Generator[_Result]:
    """An ordered, threaded map. Closing waits for running work, which `on_close` may cancel."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="vidspan")
    pending: deque[Future[_Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, work, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        on_close()
        pool.shutdown(cancel_futures=True)


def prefetch(items: Iterator[_Item], depth: int) -> Generator[_Item]:
    """Reads up to `depth` items ahead on another thread. No item may be None."""
    results = prefetch_map(lambda it: next(it, None), repeat(items), threads=1, depth=depth)
    with closing(results):
        while (item := next(results)) is not None:
            yield item
