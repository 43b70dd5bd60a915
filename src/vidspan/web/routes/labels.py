"""Routes that list, save and export labels."""

from collections import Counter
from functools import cache
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from vidspan.web.dependencies import Limit, Offset, State, binary
from vidspan.web.schemas import labels as schemas
from vidspan.web.schemas.common import Id, Sentence, VideoRef
from vidspan.web.state.app_state import AppState
from vidspan.web.state.labelling import Label, Verdict

router = APIRouter(prefix="/labels", tags=["labels"])
_TYPE = "application/octet-stream"


@router.get("/items")
def list_labels(
    state: State,
    video: Id | None = None,
    query: Sentence | None = None,
    text: Annotated[str, Query(max_length=2000, description="Part of a query or a path.")] = "",
    verdict: Verdict | None = None,
    offset: Offset = 0,
    limit: Limit = 100,
) -> schemas.Items:
    """Lists labels one by one, also those whose video is gone."""
    found = [
        x for x in state.labelling.matching(video, query, text) if verdict in (None, x.verdict)
    ]
    counts = Counter[str](label.verdict for label in found)
    counts["videos"] = len({label.about.content for label in found})
    listed = _items(state, found[offset : offset + limit])
    return schemas.Items(total=len(found), counts=counts, labels=listed)


@router.post("/items", status_code=201)
def add_label(state: State, body: schemas.NewLabel) -> schemas.Item:
    """Adds a label, and changes no other. It responds once the label is safely on disk."""
    return _items(state, [state.labelling.add(body.video, body.query, body.verdict, body.span)])[0]


@router.put("/items/{label}")
def edit_label(state: State, label: str, body: schemas.LabelEdit) -> schemas.Item:
    """Changes a label, which gives it a new id."""
    return _items(state, [state.labelling.edit(label, body.query, body.verdict, body.span)])[0]


@router.delete("/items/{label}", status_code=204)
def delete_label(state: State, label: str) -> None:
    """Deletes a label."""
    state.labels.change(label, None)


@router.get("/file", response_class=Response, responses={200: binary(_TYPE)})
def export_labels(state: State, format: Literal["jsonl", "csv"] = "jsonl") -> Response:
    """Returns all labels as annotations. A table has no rejections."""
    content = state.labelling.as_csv() if format == "csv" else state.labelling.as_json_lines()
    headers = {"Content-Disposition": f'attachment; filename="labels.{format}"'}
    return Response(content, media_type=_TYPE, headers=headers)


def _items(state: AppState, labels: list[Label]) -> list[schemas.Item]:
    video_of = cache(lambda content, path: VideoRef.of(content, path, state.videos))
    return [
        schemas.Item(
            id=label.id,
            video=video_of(label.about.content, label.about.video),
            query=label.about.query,
            verdict=label.verdict,
            start=label.span[0],
            end=label.span[1],
        )
        for label in labels
    ]
