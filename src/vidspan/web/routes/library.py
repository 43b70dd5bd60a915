"""Routes that list, upload and index videos."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from vidspan.api.serving.app_state import AppState
from vidspan.api.serving.transfers import keep_upload, receiving
from vidspan.core.errors import printable
from vidspan.web import schemas
from vidspan.web.dependencies import State, binary

router = APIRouter(tags=["library"])


@router.get("/library")
def library(state: State) -> schemas.Library:
    """Summarises the library, and lists its folders and models."""
    videos = state.videos.all()
    return schemas.Library(
        videos=len(videos),
        duration=sum(video.duration for video in videos),
        has_speech=any(video.has_speech for video in videos),
        folders=[
            schemas.Folder(id=key, path=printable(str(path)), videos=count)
            for key, (path, count) in state.videos.folders().items()
        ],
        models=list(state.models.names()),
        upload_limit=state.settings.upload_limit,
    )


@router.get("/videos")
def videos(
    state: State,
    name: Annotated[str, Query(max_length=300, description="Part of a file's name.")] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> schemas.Videos:
    """Lists the videos, sorted by path."""
    found = [v for v in state.videos.all() if name.casefold() in v.path.name.casefold()]
    listed = list(map(schemas.Video.of, found[offset : offset + limit]))
    return schemas.Videos(total=len(found), videos=listed)


@router.post(
    "/videos",
    status_code=202,
    openapi_extra={"requestBody": {"required": True} | binary("application/octet-stream")},
)
async def add_video(
    state: State, request: Request, name: Annotated[str, Query(min_length=1, max_length=300)]
) -> schemas.Upload:
    """Saves a video in the uploads folder, and queues it for indexing. `/library` has the limit."""
    with receiving(state.uploads, name, state.scratch) as received:
        async with await anyio.open_file(received, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        saved = await run_in_threadpool(keep_upload, received, name)
    state.background.add([str(saved)])
    return schemas.Upload(name=saved.name)


@router.get("/indexing")
async def indexing(state: State) -> schemas.Indexing:
    """Reports the progress of indexing."""
    return _state(state)


@router.post("/indexing", status_code=202)
def look_for_changes(state: State) -> schemas.Indexing:
    """Indexes what is new or changed in the paths that the server was given."""
    state.look_for_changes()
    return _state(state)


def _state(state: AppState) -> schemas.Indexing:
    background = state.background
    tasks = [
        schemas.Task(
            label=printable(t.label), progress=min(t.done / t.total, 1) if t.total else None
        )
        for t in list(background.tasks)
    ]
    problems = list(map(printable, background.problems))
    return schemas.Indexing(busy=background.is_busy, tasks=tasks, problems=problems)
