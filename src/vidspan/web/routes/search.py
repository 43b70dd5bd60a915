"""Routes that search."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi import Request as HttpRequest

from vidspan.api.request import Request
from vidspan.api.serving.app_state import AppState
from vidspan.core.errors import VidspanError
from vidspan.web import schemas
from vidspan.web.dependencies import Pools, State, binary

router = APIRouter(tags=["search"])


@router.get("/search")
async def search(
    state: State, pools: Pools, args: Annotated[schemas.Search, Query()]
) -> schemas.Results:
    """Returns the best moments, best first. An empty list means no match."""
    return await pools.searching(lambda: _results(state, args))


@router.get("/videos/{video}/saliency")
async def saliency(
    state: State, pools: Pools, video: schemas.Id, args: Annotated[schemas.Question, Query()]
) -> schemas.Saliency:
    """Returns how well each clip of a video matches the query."""
    curve = await pools.searching(lambda: state.curve(request_for(state, args), args.model, video))
    values = curve.values.astype(float).round(3).tolist()
    return schemas.Saliency(edges=curve.edges.tolist(), values=values)


@router.post(
    "/pictures",
    status_code=201,
    openapi_extra={"requestBody": {"required": True} | binary("application/octet-stream")},
)
async def add_picture(state: State, pools: Pools, request: HttpRequest) -> schemas.Picture:
    """Uploads an image of up to 50 MB to search with."""
    content = await request.body()
    return schemas.Picture(id=await pools.frames(lambda: state.images.add(content)))


def request_for(state: AppState, args: schemas.Question, **settings: Any) -> Request:
    if sum(value is not None for value in (args.query, args.picture, args.frame_of)) != 1:
        raise VidspanError("Give one of query, picture and frame_of.")
    if args.frame_of:
        return Request(None, state.videos.get(args.frame_of).path, args.frame_at, **settings)
    image = state.images.get(args.picture) if args.picture else None
    return Request(args.query, image, **settings)


def _results(state: AppState, args: schemas.Search) -> schemas.Results:
    names = {"match", "offset", "min_score", "min_length", "max_length"}
    request = request_for(state, args, top=args.top + 1, **args.model_dump(include=names))
    found, moments = state.search(request, args.model, args.folder, args.video), []
    for moment in found[: args.top]:
        video = schemas.Video.of(state.videos.get(moment.video.content, moment.video.path))
        said = moment.said and moment.said.encode(errors="replace").decode()
        known = {"video": video, "score": round(moment.score, 4), "said": said}
        moments.append(schemas.Moment.model_validate(vars(moment) | known))
    notes = state.gaps(request, args.folder, args.video)
    return schemas.Results(moments=moments, more=len(found) > args.top, notes=notes)
