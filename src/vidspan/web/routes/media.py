"""Routes that serve video files, previews and frames."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from vidspan.core.errors import VidspanError
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.web.dependencies import MediaResponse, Pools, State, binary
from vidspan.web.schemas import library as schemas
from vidspan.web.schemas.common import Id, Seconds, Video
from vidspan.web.state.previews import MAX_SECONDS, frames_jpeg, metadata_of, times_of

router = APIRouter(prefix="/videos/{video}", tags=["media"])
_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm"}
_OTHER = "application/octet-stream"
_CACHE = {"Cache-Control": "private, max-age=86400"}  # an id stands for one content
_MAX_TIMES_SECONDS = 60
_WholeSeconds = Annotated[int, Query(ge=0, le=MAX_VIDEO_SECONDS)]


@router.get("")
def details(state: State, video: Id) -> schemas.VideoDetails:
    """Returns a video's metadata."""
    metadata = metadata_of(served := state.videos.get(video))
    return schemas.VideoDetails(
        **dict(Video.of(served)),
        width=metadata.width,
        height=metadata.height,
        frame_rate=float(metadata.rate),
        origin=metadata.origin,
        playable=metadata.plays_in_browsers and not served.is_damaged,
    )


@router.get(
    "/file",
    response_class=Response,
    responses=dict.fromkeys((200, 206), binary(*_TYPES.values(), _OTHER)),
)
def file(state: State, video: Id) -> Response:
    """Returns the video file. Range requests are supported."""
    path = state.videos.get(video).path
    return MediaResponse(path, headers=_CACHE, media_type=_TYPES.get(path.suffix.lower(), _OTHER))


@router.get(
    "/preview", response_class=Response, responses=dict.fromkeys((200, 206), binary("video/mp4"))
)
async def preview(
    state: State, pools: Pools, video: Id, start: _WholeSeconds, end: _WholeSeconds
) -> Response:
    """Transcodes up to ten minutes to a small MP4 whose 0:00 is `start`. The result is cached."""
    served = await run_in_threadpool(state.videos.get, video)
    if not (start < end <= start + MAX_SECONDS and start < served.duration):
        raise VidspanError(f"A preview lasts up to {MAX_SECONDS} s, and starts within its video.")
    if not (made := state.previews.file_of(served, start, end)).exists():
        await pools.previews(lambda: state.previews.make(served, start, end))
    return MediaResponse(made, headers=_CACHE, media_type="video/mp4")


@router.get("/frames", response_class=Response, responses={200: binary("image/jpeg")})
async def frames(
    state: State,
    pools: Pools,
    video: Id,
    start: Annotated[Seconds, Query()],
    end: Annotated[Seconds, Query()],
    count: Annotated[int, Query(ge=1, le=40)] = 1,
    height: Annotated[int, Query(ge=16, le=360)] = 120,
) -> Response:
    """Returns a film strip of frames between two times. A single frame is a thumbnail."""
    if start > end:
        raise VidspanError("The end is before the start.")
    span = start, end
    strip = await pools.frames(lambda: frames_jpeg(state.videos.get(video), span, count, height))
    return Response(strip, headers=_CACHE, media_type="image/jpeg")


@router.get("/times")
async def times(
    state: State, pools: Pools, video: Id, start: _WholeSeconds, end: _WholeSeconds
) -> schemas.FrameTimes:
    """Lists frame times, from the frame on screen at `start` to the first after `end`."""
    if not start <= end <= start + _MAX_TIMES_SECONDS:
        raise VidspanError(f"Give an end that is up to {_MAX_TIMES_SECONDS} s after the start.")
    found = await pools.frames(lambda: times_of(state.videos.get(video), start, end))
    return schemas.FrameTimes(times=found)
