"""What the routes share: the application's state, and thread pools for slow work."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Query, Request
from fastapi.responses import FileResponse

from vidspan.core.errors import VidspanError
from vidspan.core.machine import usable_cores
from vidspan.web.state.app_state import AppState
from vidspan.web.state.scoring import worker_count

_Result = TypeVar("_Result")


class ThreadPool:
    """A few threads for one kind of slow work, so that it cannot starve video serving."""

    def __init__(self, threads: int) -> None:
        self._limiter = CapacityLimiter(threads)

    async def __call__(self, work: Callable[[], _Result]) -> _Result:
        def until_stopped() -> _Result:
            try:
                return work()
            except KeyboardInterrupt:  # which is how progress ends a thread's work
                raise VidspanError("The server is stopping.") from None

        return await to_thread.run_sync(until_stopped, limiter=self._limiter)


class ThreadPools:
    def __init__(self) -> None:
        size = min(max(usable_cores() // 2, 2), 8)
        self.frames, self.previews = ThreadPool(size), ThreadPool(size)
        self.searching = ThreadPool(max(size, worker_count()))  # each may wait for a worker
        self.checking = ThreadPool(size)  # so that a slow verifier holds up no other search
        self.queries = ThreadPool(2)  # one is tokenised while the encoder has another


class MediaResponse(FileResponse):
    # Each chunk waits for the GIL, so on a busy server small ones stall playback.
    chunk_size = 2**20


async def _state(request: Request) -> AppState:
    state: AppState = request.app.state.vidspan
    return state


async def _pools(request: Request) -> ThreadPools:
    pools: ThreadPools = request.app.state.pools
    return pools


State = Annotated[AppState, Depends(_state)]
Pools = Annotated[ThreadPools, Depends(_pools)]
Offset = Annotated[int, Query(ge=0)]
Limit = Annotated[int, Query(ge=1, le=1000)]


def binary(*media_types: str) -> dict[str, object]:
    """Describes a body for OpenAPI."""
    schema = {"schema": {"type": "string", "format": "binary"}}
    return {"content": dict.fromkeys(media_types, schema)}
