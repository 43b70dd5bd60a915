"""Routes that search."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi import Request as HttpRequest

from vidspan.api.notes import Remedies
from vidspan.api.request import Request, recording_filter
from vidspan.core.errors import VidspanError
from vidspan.web.dependencies import Pools, State, binary
from vidspan.web.schemas import search as schemas
from vidspan.web.schemas.common import Id, Video
from vidspan.web.state.app_state import AppState, Candidate, Encoded

router = APIRouter(tags=["search"])
_REMEDIES: Remedies = {
    "offline": "Plug in the drive.",
    "changed": "The Library screen shows how far indexing is.",
    "unindexed": "The Library screen shows how far indexing is.",
    "unusable": "The Library screen says why.",
    "stream": "Add it on the Library screen.",
    "not": 'To leave something out, give it to the filter "Not showing" (`exclude`).',
    "then": 'Give what follows to the filter "Followed by" (`then`).',
}


@router.get("/search")
async def search(
    state: State, pools: Pools, args: Annotated[schemas.Search, Query()]
) -> schemas.Results:
    """Returns the best moments, best first. An empty list means no match."""

    def encode() -> Encoded:
        return state.encode([request_for(state, args, **_settings(args))], args.model)

    has_image = args.picture or args.frame_of  # which takes a core and much memory to read
    encoded = await (pools.searching if has_image else pools.queries)(encode)
    return (await pools.searching(lambda: _results(state, encoded, args)))[0]


@router.post("/searches")
async def search_many(state: State, pools: Pools, args: schemas.Searches) -> list[schemas.Results]:
    """Searches with each of up to 100 queries, which are encoded together."""
    requests = [Request(query, **_settings(args)) for query in args.queries]
    return await pools.searching(lambda: _results(state, state.encode(requests, args.model), args))


@router.get("/videos/{video}/saliency")
async def saliency(
    state: State, pools: Pools, video: Id, args: Annotated[schemas.Question, Query()]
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


@router.get("/pictures/{picture}", response_class=Response, responses={200: binary("image/png")})
def picture(state: State, picture: Id) -> Response:
    """Returns an uploaded image, at the encoder's size."""
    return Response(state.images.get(picture), media_type="image/png")


def request_for(state: AppState, args: schemas.Question, **settings: Any) -> Request:
    if (args.picture and args.frame_of) or not (args.query or args.picture or args.frame_of):
        raise VidspanError("Give a query, one of picture and frame_of, or both.")
    if args.frame_of:
        return Request(args.query, state.videos.get(args.frame_of).path, args.frame_at, **settings)
    image = state.images.get(args.picture) if args.picture else None
    return Request(args.query, image, **settings)


def _settings(args: schemas.Search | schemas.Searches) -> dict[str, Any]:
    """The request's fields. One more moment than a page holds tells whether another follows."""
    names = {"match", "offset", "min_score", "min_length", "max_length", "all", "then"}
    recorded = recording_filter(args.after, args.before, args.camera)
    changed = {"top": args.top + 1, "recorded": recorded, "exclude": tuple(args.exclude)}
    return args.model_dump(include={*names, "then_within"}) | changed


def _results(
    state: AppState, encoded: Encoded, args: schemas.Search | schemas.Searches
) -> list[schemas.Results]:
    results = []
    for answer in state.search(encoded, args.folder, args.video):
        page = answer.page(None if args.all else args.top, args.sort)
        results.append(
            schemas.Results(
                moments=[_moment(state, moment) for moment in page],
                more=len(answer.found) > len(page),
                notes=answer.worded_notes(_REMEDIES),
            )
        )
    return results


def _moment(state: AppState, moment: Candidate) -> schemas.Moment:
    time, camera = moment.video.recording.time_at(moment.start), moment.video.recording.camera
    known = {
        "video": Video.of(state.videos.get(moment.video.content, moment.video.path)),
        "score": round(moment.score, 4),
        "peak": moment.best_time,
        "recorded": time and time.isoformat(),
        "camera": camera or None,
        "copies": moment.video.copies,
    }
    return schemas.Moment.model_validate(vars(moment) | known)
