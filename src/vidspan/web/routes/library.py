"""What the library has, and adding to it."""

import os
import secrets
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from vidspan.core.errors import VideoError, VidspanError, printable, reason
from vidspan.core.files import move_whole
from vidspan.exporting.names import safe_stem
from vidspan.library.folders import VIDEO_SUFFIXES
from vidspan.media.facts import facts_of
from vidspan.web import schemas
from vidspan.web.studio import Studio
from vidspan.web.working import TheStudio, binary

router = APIRouter(tags=["library"])


@router.get("/library")
def library(studio: TheStudio) -> schemas.Library:
    """What there is to search, and with which models."""
    videos = studio.shelf.videos()
    return schemas.Library(
        videos=len(videos),
        duration=sum(video.stream.seconds for video in videos),
        has_speech=any(video.has_speech for video in videos),
        folders=[
            schemas.Folder(id=own, path=printable(str(path)), videos=inside)
            for own, (path, inside) in studio.shelf.folders().items()
        ],
        models=list(studio.models()),
        upload_limit=studio.settings.upload_limit,
    )


@router.get("/videos")
def videos(
    studio: TheStudio,
    name: Annotated[str, Query(max_length=300, description="Part of a file's name.")] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> schemas.Videos:
    """The videos, in order of path."""
    found = [own for own in studio.shelf.videos() if name.casefold() in own.path.name.casefold()]
    listed = list(map(schemas.Video.of, found[offset : offset + limit]))
    return schemas.Videos(total=len(found), videos=listed)


@router.post(
    "/videos",
    status_code=202,
    openapi_extra={"requestBody": {"required": True} | binary("application/octet-stream")},
)
async def add_video(
    studio: TheStudio, request: Request, name: Annotated[str, Query(min_length=1, max_length=300)]
) -> schemas.Upload:
    """Saves a video in the library's own folder, and has it indexed. `/library` has the limit."""
    given = PureWindowsPath(name)  # which knows both kinds of slash
    if (suffix := given.suffix.lower()) not in VIDEO_SUFFIXES:
        raise VidspanError(f"{name}: this is not named as a video is. Give one like clip.mp4.")
    received = studio.uploads / f".{secrets.token_hex(8)}.tmp"
    try:
        await anyio.Path(studio.uploads).mkdir(parents=True, exist_ok=True)
        async with await anyio.open_file(received, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        saved = await run_in_threadpool(_keep, received, safe_stem(given.stem), suffix)
    except VideoError as error:
        raise VideoError(str(error).replace(str(received), name)) from None
    except OSError as error:
        raise VidspanError(f"{name}: it cannot be saved ({reason(error)}). Make room.") from error
    finally:
        if os.path.exists(received):  # noqa: PTH110 (Path.exists may raise)
            received.unlink()
    studio.background.add([str(saved)])
    return schemas.Upload(name=saved.name)


@router.get("/indexing")
async def indexing(studio: TheStudio) -> schemas.Indexing:
    """How far indexing has come."""
    return _state(studio)


@router.post("/indexing", status_code=202)
def look_for_changes(studio: TheStudio) -> schemas.Indexing:
    """Indexes what is new or changed in the paths that the server was given."""
    studio.look_for_changes()
    return _state(studio)


def _keep(received: Path, stem: str, suffix: str) -> Path:
    facts_of(received)  # which decodes a frame
    for number in count(1):
        target = received.with_name(
            f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}"
        )
        try:
            move_whole(received, target, overwrite=False)
        except FileExistsError:
            continue
        break
    return target


def _state(studio: Studio) -> schemas.Indexing:
    background = studio.background
    tasks = [
        schemas.Task(
            label=printable(t.label), progress=min(t.done / t.total, 1) if t.total else None
        )
        for t in list(background.tasks)
    ]
    problems = list(map(printable, background.problems))
    return schemas.Indexing(busy=background.is_busy, tasks=tasks, problems=problems)
