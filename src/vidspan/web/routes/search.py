"""Finding moments."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi import Request as HttpRequest

from vidspan.api.request import Request
from vidspan.core.errors import VidspanError
from vidspan.core.features import Curve
from vidspan.encoders import encoder as encoding
from vidspan.search.candidate import Candidate
from vidspan.web import schemas
from vidspan.web.shelf import video_id
from vidspan.web.studio import Studio
from vidspan.web.working import TheLanes, TheStudio, binary

router = APIRouter(tags=["search"])


@router.get("/search")
async def search(
    studio: TheStudio, lanes: TheLanes, asked: Annotated[schemas.Search, Query()]
) -> schemas.Results:
    """The best moments, best first. None means no match."""
    return await lanes.searching(lambda: _results(studio, asked))


@router.get("/videos/{video}/saliency")
async def saliency(
    studio: TheStudio,
    lanes: TheLanes,
    video: schemas.Id,
    asked: Annotated[schemas.Question, Query()],
) -> schemas.Saliency:
    """How well each part of a video's picture matches."""
    curve = await lanes.searching(lambda: curve_of(studio, video, asked))
    return schemas.Saliency(
        edges=curve.edges.tolist(), values=curve.values.astype(float).round(3).tolist()
    )


@router.post(
    "/pictures",
    status_code=201,
    openapi_extra={"requestBody": {"required": True} | binary("application/octet-stream")},
)
async def add_picture(studio: TheStudio, lanes: TheLanes, request: HttpRequest) -> schemas.Picture:
    """Takes a picture of up to 50 MB to search with."""
    content, encoder = await request.body(), encoding.encoder_for(studio.encoders.picture)
    return schemas.Picture(
        id=await lanes.frames(lambda: studio.pictures.add(content, encoder.framing))
    )


def curve_of(studio: Studio, video: str, asked: schemas.Question) -> Curve:
    scope = studio.shelf.scope(video=video).seen
    seeing = studio.seeing(_request(studio, asked), studio.model(asked.model))
    assert seeing
    return seeing.curve(scope, next(iter(scope.streams)))


def _request(studio: Studio, asked: schemas.Question, **settings: Any) -> Request:
    if sum(own is not None for own in (asked.query, asked.picture, asked.frame_of)) != 1:
        raise VidspanError("Give one of query, picture and frame_of.")
    if asked.frame_of:
        return Request(None, studio.shelf.video(asked.frame_of).path, asked.frame_at, **settings)
    return Request(
        asked.query, studio.pictures.get(asked.picture) if asked.picture else None, **settings
    )


def _results(studio: Studio, asked: schemas.Search) -> schemas.Results:
    settings = asked.model_dump(
        include={"match", "offset", "min_score", "min_length", "max_length"}
    )
    request = _request(studio, asked, top=asked.top + 1, **settings)
    scope, model = studio.shelf.scope(asked.folder, asked.video), studio.model(asked.model)
    found = studio.engine.search(request, scope, model, studio.seeing(request, model))
    moments = [_moment(studio, candidate) for candidate in found[: asked.top]]
    return schemas.Results(moments=moments, more=len(found) > asked.top)


def _moment(studio: Studio, found: Candidate) -> schemas.Moment:
    return schemas.Moment.model_validate(
        {
            "video": schemas.Video.of(
                studio.shelf.video(video_id(found.video.file), found.video.file.path)
            ),
            "start": found.start,
            "end": found.end,
            "score": round(found.score, 4),
            "matched": found.matched,
            "said": found.said and found.said.encode(errors="replace").decode(),
        }
    )
