"""Videos to watch."""

from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from vidspan.core.errors import VidspanError
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.exporting.strips import as_jpeg, film_strip, framing_for
from vidspan.media.facts import Facts, facts_of
from vidspan.web import schemas
from vidspan.web.previews import LONGEST_SECONDS
from vidspan.web.schemas import Id, Seconds
from vidspan.web.shelf import Shelved
from vidspan.web.working import MediaResponse, TheLanes, TheStudio, binary

router = APIRouter(prefix="/videos/{video}", tags=["media"])
_TYPES = {".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm"}
_OTHER = "application/octet-stream"
_KEEP = {"Cache-Control": "private, max-age=86400"}  # an id stands for one content
_WholeSeconds = Annotated[int, Query(ge=0, le=MAX_VIDEO_SECONDS)]


@router.get("")
def details(studio: TheStudio, video: Id) -> schemas.VideoDetails:
    """One video."""
    facts = _facts(own := studio.shelf.video(video))
    return schemas.VideoDetails(
        **dict(schemas.Video.of(own)),
        width=facts.width,
        height=facts.height,
        frame_rate=float(facts.rate),
        playable=facts.suits_browsers and not own.stream.damage,
    )


@router.get(
    "/file",
    response_class=Response,
    responses=dict.fromkeys((200, 206), binary(*_TYPES.values(), _OTHER)),
)
def file(studio: TheStudio, video: Id) -> Response:
    """The file itself. It takes range requests."""
    path = studio.shelf.video(video).path
    return MediaResponse(path, headers=_KEEP, media_type=_TYPES.get(path.suffix.lower(), _OTHER))


@router.get(
    "/preview", response_class=Response, responses=dict.fromkeys((200, 206), binary("video/mp4"))
)
async def preview(
    studio: TheStudio, lanes: TheLanes, video: Id, start: _WholeSeconds, end: _WholeSeconds
) -> Response:
    """Up to ten minutes as a small MP4 whose 0:00 is `start`. The first request waits for it."""
    own = await run_in_threadpool(studio.shelf.video, video)
    if not (start < end <= start + LONGEST_SECONDS and start < own.stream.seconds):
        raise VidspanError(
            f"A preview is of up to {LONGEST_SECONDS} s, and starts within its video."
        )
    if not (made := studio.previews.file_of(own, start, end)).exists():
        await lanes.previews(lambda: studio.previews.make(own, start, end))
    return MediaResponse(made, headers=_KEEP, media_type="video/mp4")


@router.get("/frames", response_class=Response, responses={200: binary("image/jpeg")})
async def frames(
    studio: TheStudio,
    lanes: TheLanes,
    video: Id,
    start: Annotated[Seconds, Query()],
    end: Annotated[Seconds, Query()],
    count: Annotated[int, Query(ge=1, le=40)] = 1,
    height: Annotated[int, Query(ge=16, le=360)] = 120,
) -> Response:
    """Frames from between two times, side by side. One alone is a thumbnail."""
    if start > end:
        raise VidspanError("The end is before the start.")
    strip = await lanes.frames(
        lambda: _strip(studio.shelf.video(video), (start, end), count, height)
    )
    return Response(strip, headers=_KEEP, media_type="image/jpeg")


@lru_cache(maxsize=256)
def _facts(video: Shelved) -> Facts:
    return facts_of(video.path)


@lru_cache(maxsize=256)
def _strip(video: Shelved, span: tuple[float, float], count: int, height: int) -> bytes:
    framing = framing_for(_facts(video), height)
    return as_jpeg(film_strip(video.path, span, count, framing, video.stream.seconds))
