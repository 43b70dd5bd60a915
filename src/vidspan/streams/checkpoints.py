"""Saves a stream's unfinished work, so that an interrupted run resumes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vidspan.streams.spec import Arrays, StreamData, StreamSpec, VideoInput

SECONDS_BETWEEN_SAVES = 20.0


def resumed(stream: StreamSpec, video: VideoInput) -> Arrays:
    """What an interrupted run saved, if anything."""
    return saved.arrays if (saved := video.read_partial(stream)) else {}


@contextmanager
def checkpoints(
    stream: StreamSpec, video: VideoInput, snapshot: Callable[[], Arrays]
) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step. It saves now and then, as does an exception."""
    saved_at = time.monotonic()

    def step(*, is_due: bool = False) -> None:
        nonlocal saved_at
        if is_due or time.monotonic() - saved_at >= SECONDS_BETWEEN_SAVES:
            video.write_partial(stream, StreamData(snapshot(), stream.version))
            saved_at = time.monotonic()

    try:
        yield step
    except BaseException:
        step(is_due=True)
        raise
