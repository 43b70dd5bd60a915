"""Routes that search."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi import Request as HttpRequest
from fastapi.responses import StreamingResponse

from vidspan.api.answering import Answer, checked
from vidspan.api.notes import Remedies
from vidspan.api.request import Request, parse_box, recording_filter, where_filter
from vidspan.core.errors import VidspanError
from vidspan.core.limits import MAX_RESULTS
from vidspan.core.tracks import Kind
from vidspan.web.dependencies import Pools, State, ThreadPools, binary
from vidspan.web.routes.moments import shown_moment
from vidspan.web.schemas import search as schemas
from vidspan.web.schemas.common import Id
from vidspan.web.state.app_state import AppState, Encoded

router = APIRouter(tags=["search"])
_Options = schemas.Search | schemas.Searches
_JSON_LINES = "application/x-ndjson"
_KINDS: dict[Kind | None, str] = {
    kind: kind.name.lower() if kind > Kind.OTHER else "something" for kind in Kind
}
_REMEDIES: Remedies = {
    "offline": "Plug in the drive.",
    "changed": "The Library screen shows how far indexing is.",
    "unindexed": "The Library screen shows how far indexing is.",
    "unusable": "The Library screen says why.",
    "stream": "Add it on the Library screen.",
    "not": 'To leave something out, give it to the filter "Not showing" (`exclude`).',
    "then": 'Give what follows to the filter "Followed by" (`then`).',
    "refused": 'The filter "Second look" (`verify`) turns that off.',
    "verdicts": 'The filter "My verdicts" (`labels`) turns that off.',
    "transcript": '"Transcribe all", on the Library screen, makes it again.',
}


@router.get("/search")
async def search(
    state: State, pools: Pools, args: Annotated[schemas.Search, Query()]
) -> schemas.Results:
    """Returns the best moments, best first. An empty list means no match."""

    answer = await _answer(state, pools, args)
    await _check(pools, [answer])
    return await pools.searching(lambda: _results(state, answer))


@router.get(
    "/search/stream",
    response_class=StreamingResponse,
    responses={200: {"model": schemas.Step, "content": {_JSON_LINES: {}}}},
)
async def search_in_steps(
    state: State, pools: Pools, args: Annotated[schemas.Search, Query()]
) -> StreamingResponse:
    """As `search`, in JSON Lines: the results at once, and again as each moment is checked."""
    answer = await _answer(state, pools, args)

    def line(unchecked: int) -> str:
        results = _results(state, answer)
        return schemas.Step(**dict(results), unchecked=unchecked).model_dump_json() + "\n"

    async def lines() -> AsyncIterator[str]:
        yield first
        checks = answer.checks()
        for unchecked in reversed(range(count)):
            await pools.checking(partial(next, checks))
            yield await pools.searching(partial(line, unchecked))

    count = len(answer.page.candidates) if answer.second_look else 0
    first = await pools.searching(partial(line, count))
    return StreamingResponse(lines(), media_type=_JSON_LINES)


@router.post("/searches")
async def search_many(state: State, pools: Pools, args: schemas.Searches) -> list[schemas.Results]:
    """Searches with each of up to 100 queries, which are encoded together."""
    requests = [Request(query, **_settings(args)) for query in args.queries]
    found = await pools.searching(lambda: _search(state, state.encode(requests, args.model), args))
    await _check(pools, found)
    return await pools.searching(lambda: [_results(state, answer) for answer in found])


@router.get("/videos/{video}/saliency")
async def saliency(
    state: State, pools: Pools, video: Id, args: Annotated[schemas.Question, Query()]
) -> schemas.Saliency:
    """Returns how well each clip of a video matches the query."""
    curve = await pools.searching(lambda: state.curve(request_for(state, args), args.model, video))
    values = curve.values.astype(float).round(3).tolist()
    return schemas.Saliency(edges=curve.edges.tolist(), values=values)


@router.get("/videos/{video}/outline")
async def outline(state: State, pools: Pools, video: Id) -> schemas.Outline:
    """Lists a video's shots by chapter, or the tracks of a still camera's day by hour."""

    def work() -> schemas.Outline:
        groups, room = state.outline(video), MAX_RESULTS
        shown = []
        for group in groups:
            items = [
                schemas.Item(**dict(shown_moment(state, moment)), kind=_KINDS.get(kind))
                for moment, kind in group[:room]
            ]
            shown += [items] if items else []
            room -= len(items)
        return schemas.Outline(groups=shown, total=sum(map(len, groups)))

    return await pools.searching(work)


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
    settings["box"] = parse_box(args.frame_box, "frame_box")
    if args.frame_of:
        video = state.videos.get(args.frame_of).path
        return Request(args.query, (video,), args.frame_at, **settings)
    return Request(args.query, tuple(map(state.images.get, args.picture)), **settings)


async def _answer(state: AppState, pools: ThreadPools, args: schemas.Search) -> Answer:
    def encode() -> Encoded:
        return state.encode([request_for(state, args, **_settings(args))], args.model)

    has_image = args.picture or args.frame_of  # which takes a core and much memory to read
    encoded = await (pools.searching if has_image else pools.queries)(encode)
    return (await pools.searching(lambda: _search(state, encoded, args)))[0]


async def _check(pools: ThreadPools, found: list[Answer]) -> None:
    if found[0].second_look:
        await pools.checking(lambda: checked(found))


def _settings(args: _Options) -> dict[str, Any]:
    """The request's fields."""
    names = {"match", "top", "offset", "min_score", "min_length", "max_length", "all", "sort"}
    recorded = recording_filter(args.after, args.before, args.camera)
    changed: dict[str, Any] = {"recorded": recorded, "exclude": tuple(args.exclude), "peeks": True}
    changed["where"] = where_filter(args.zone, args.moving)
    return args.model_dump(include={*names, "then", "then_within"}) | changed


def _search(state: AppState, encoded: Encoded, args: _Options) -> list[Answer]:
    return state.search(encoded, args.folder, args.video, verify=args.verify, labels=args.labels)


def _results(state: AppState, answer: Answer) -> schemas.Results:
    return schemas.Results(
        moments=[shown_moment(state, moment) for moment in answer.found],
        more=answer.page.has_more,
        notes=answer.worded_notes(_REMEDIES),
        causes=list(dict.fromkeys(note.kind for note in answer.notes)),
    )
