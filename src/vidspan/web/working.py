"""What the routes share: the studio, and turns at slow work."""

from collections.abc import Callable
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from fastapi.responses import FileResponse

from vidspan.core.machine import usable_cores
from vidspan.web.studio import Studio

_Result = TypeVar("_Result")


class Lane:
    """Each kind of slow work has its own few threads, so it cannot take those that serve video."""

    def __init__(self, threads: int) -> None:
        self._limiter = CapacityLimiter(threads)

    async def __call__(self, work: Callable[[], _Result]) -> _Result:
        return await to_thread.run_sync(work, limiter=self._limiter)


class Lanes:
    def __init__(self) -> None:
        few = min(max(usable_cores() // 2, 2), 8)
        self.searching, self.frames, self.previews, self.exports = (Lane(few) for _ in range(4))


class MediaResponse(FileResponse):
    # Each chunk waits its turn at the interpreter, so on a busy server small ones stall playback.
    chunk_size = 2**20


async def _studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


async def _lanes(request: Request) -> Lanes:
    lanes: Lanes = request.app.state.lanes
    return lanes


TheStudio = Annotated[Studio, Depends(_studio)]
TheLanes = Annotated[Lanes, Depends(_lanes)]


def binary(*media_types: str) -> dict[str, object]:
    """Describes a body for OpenAPI."""
    schema = {"schema": {"type": "string", "format": "binary"}}
    return {"content": dict.fromkeys(media_types, schema)}
