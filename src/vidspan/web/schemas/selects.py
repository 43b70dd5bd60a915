"""Collections of moments."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from vidspan.core.limits import MAX_SELECTS
from vidspan.web.schemas.common import Id, Input, Quote, Seconds, Sentence, Shown, VideoRef
from vidspan.web.schemas.exports import Chosen

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class NewCollection(Input):
    name: Name


class NewSelects(Input):
    moments: list[Chosen] = Field(min_length=1, max_length=MAX_SELECTS)


class SelectEdit(Input):
    id: Id
    start: Seconds
    end: Seconds
    query: Sentence | None = None


class CollectionEdit(NewCollection):
    revision: int = Field(description="The one that was read. If it is stale, nothing changes.")
    moments: list[SelectEdit] = Field(description="All that it keeps, in their new order.")


class Select(BaseModel):
    id: Id
    video: VideoRef
    start: float
    end: float
    query: Quote | None
    score: float | None
    said: Quote | None
    written: Quote | None


class Summary(BaseModel):
    id: str
    name: Quote
    count: int


class Summaries(BaseModel):
    collections: list[Summary]
    notes: list[Shown] = Field(description="On the files that cannot be read.")


class Collection(BaseModel):
    id: Id
    name: Quote
    revision: int
    moments: list[Select]
