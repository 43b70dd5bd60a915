"""Routes for selects: named collections of moments."""

import math
from dataclasses import replace
from functools import cache

from fastapi import APIRouter

from vidspan.core.errors import VidspanError, collecting_warnings
from vidspan.web.dependencies import State
from vidspan.web.schemas import selects as schemas
from vidspan.web.schemas.common import Id, VideoRef
from vidspan.web.state.app_state import AppState, Collection, Select
from vidspan.web.state.labelling import within_video

router = APIRouter(prefix="/selects", tags=["selects"])


@router.get("")
def list_collections(state: State) -> schemas.Summaries:
    """Lists the collections, by name."""
    with collecting_warnings(notes := list[str]()):
        found = state.selects.all()
    listed = [schemas.Summary(id=c.id, name=c.name, count=len(c.moments)) for c in found]
    return schemas.Summaries(collections=listed, notes=notes)


@router.post("", status_code=201)
def add_collection(state: State, body: schemas.NewCollection) -> schemas.Collection:
    """Starts a collection."""
    return _shown(state, state.selects.create(body.name))


@router.get("/{collection}")
def get_collection(state: State, collection: Id) -> schemas.Collection:
    """Returns a collection's moments, in order."""
    return _shown(state, state.selects.get(collection))


@router.post("/{collection}/moments")
def add_selects(state: State, collection: Id, body: schemas.NewSelects) -> schemas.Collection:
    """Adds moments at the end, except those that it has already with the same query."""
    new = []
    for moment in body.moments:
        about = moment.model_dump(include={"query", "score", "said", "written"})
        for part in moment.parts or [moment]:  # a select is of one file
            video = state.videos.get(part.video, part.copy_id or "")
            span = within_video((part.start, part.end), video.duration)
            new.append(Select(video.content, str(video.path), *span, **about))

    def add(old: Collection) -> Collection:
        distinct: dict[object, Select] = {}
        for select in new:
            distinct.setdefault(_identity(select), select)
        for select in old.moments:
            distinct.pop(_identity(select), None)
        return replace(old, moments=[*old.moments, *distinct.values()])

    return _shown(state, state.selects.change(collection, None, add))


@router.put("/{collection}")
def edit_collection(
    state: State, collection: Id, body: schemas.CollectionEdit
) -> schemas.Collection:
    """Renames a collection, and orders, trims or removes its moments.

    One that was removed lately is put back if its id is given again.
    """

    def edit(old: Collection) -> Collection:
        own, moments = {select.id: select for select in old.moments}, []
        unused = dict(state.removed_selects) | own
        for moment in body.moments:
            if (select := unused.pop(moment.id, None)) is None:
                raise VidspanError(f"The moment {moment.id} is not in it, or is given twice.")
            video = state.videos.find(select.sha256)
            start, end = moment.start, moment.end
            if (start, end) != (select.start, select.end):
                start, end = within_video((start, end), video.duration if video else math.inf)
            query = moment.query if "query" in moment.model_fields_set else select.query
            moments.append(replace(select, start=start, end=end, query=query))
        state.removed_selects.update({key: own[key] for key in own.keys() & unused.keys()})
        return replace(old, name=body.name, moments=moments)

    return _shown(state, state.selects.change(collection, body.revision, edit))


@router.delete("/{collection}", status_code=204)
def delete_collection(state: State, collection: Id, revision: int) -> None:
    """Deletes a collection, unless it has changed since that revision."""
    state.selects.delete(collection, revision)


def _identity(select: Select) -> object:
    return select.sha256, select.start, select.end, select.query


def _shown(state: AppState, collection: Collection) -> schemas.Collection:
    video_of = cache(lambda content, path: VideoRef.of(content, path, state.videos))
    moments = [vars(m) | {"video": video_of(m.sha256, m.video)} for m in collection.moments]
    return schemas.Collection.model_validate(vars(collection) | {"moments": moments})
