"""Doing work on other threads, a bounded way ahead of whoever needs the results."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import repeat
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_ahead(
    work: Callable[[_Item], _Result],
    items: Iterable[_Item],
    *,
    threads: int,
    depth: int,
    on_leaving: Callable[[], None] = lambda: None,
) -> Generator[_Result]:
    """In the items' order. Closing it waits for running work, which `on_leaving` may cut short."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="vidspan")
    waiting: deque[Future[_Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > depth:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        on_leaving()
        pool.shutdown(cancel_futures=True)


def read_ahead(items: Iterator[_Item], depth: int) -> Generator[_Item]:
    """None of the items may be None."""
    with closing(
        map_ahead(lambda it: next(it, None), repeat(items), threads=1, depth=depth)
    ) as ahead:
        while (item := next(ahead)) is not None:
            yield item
