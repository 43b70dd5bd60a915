"""Routes that list, upload and remove videos."""

from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from vidspan.api.request import recording_filter
from vidspan.web.dependencies import Limit, Offset, State, binary
from vidspan.web.schemas import library as schemas
from vidspan.web.schemas.common import Id, Video
from vidspan.web.state.uploads import keep_upload, receiving
from vidspan.web.state.video_registry import id_of

router = APIRouter(tags=["library"])
_Part = Annotated[str, Query(max_length=300, description="Part of a file's name.")]
_Date = Annotated[str | None, Query(max_length=40, examples=["2024-05-31T14:30"])]


@router.get("/library")
def library(state: State) -> schemas.Library:
    """Summarises the library, and lists its folders and models."""
    videos = state.videos.present()
    return schemas.Library(
        videos=len(videos),
        duration=sum(video.duration for video in videos),
        has_speech=any(video.has_speech for video in videos),
        folders=[
            schemas.Folder(id=key, path=str(path), videos=count)
            for key, (path, count) in state.videos.folders().items()
        ],
        models=state.models.offered(),
        has_verifier=not state.verification.is_off,
        upload_limit=state.settings.upload_limit,
    )


@router.get("/videos")
def videos(
    state: State,
    name: _Part = "",
    folder: Id | None = None,
    video: Id | None = None,
    after: _Date = None,
    before: _Date = None,
    camera: Annotated[str | None, Query(max_length=300)] = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> schemas.Videos:
    """Lists the videos, sorted by path. The filters are those of a search."""
    scope = recording_filter(after, before, camera).narrowed(state.videos.scope(folder, video))
    found = [v for v in state.videos.present(scope) if name.casefold() in v.path.name.casefold()]
    listed = list(map(Video.of, found[offset : offset + limit]))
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
        saved = await run_in_threadpool(
            keep_upload, received, name, state.videos, state.unindexed()
        )
    if saved.path.parent == state.uploads:  # a duplicate's indexing may have been cancelled
        state.indexing.add(saved.path)
    damage = saved.damage or None
    return schemas.Upload(name=saved.path.name, duplicate=saved.is_duplicate, damage=damage)


@router.get("/files")
def files(state: State, name: _Part = "", offset: Offset = 0, limit: Limit = 100) -> schemas.Files:
    """Lists every file with its state, also those that cannot be searched, which come first."""
    found = [file for file in state.files() if name.casefold() in file.path.casefold()]
    listed = [
        schemas.File(**vars(file), id=id_of(file.path), is_upload=state.is_upload(file))
        for file in found[offset : offset + limit]
    ]
    return schemas.Files(total=len(found), files=listed)


@router.delete("/files/{file}", status_code=204)
def remove_upload(state: State, file: Id) -> None:
    """Deletes an upload and its features. No other file can be deleted."""
    state.remove_upload(state.file(file))
