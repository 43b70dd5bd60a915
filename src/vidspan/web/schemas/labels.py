"""Labels: one by one, and grouped by query and video."""

from typing import Literal

from pydantic import BaseModel, Field

from vidspan.api.serving.labelling import Verdict
from vidspan.web.schemas.common import Id, Input, Quote, Sentence, Shown, Span, VideoRef


class LabelEdit(Input):
    query: Sentence
    verdict: Verdict = Field(description="`reject` is of the span. `absent` is of the whole video.")
    span: Span | None = Field(default=None, description="Needed unless the verdict is `absent`.")


class NewLabel(LabelEdit):
    video: Id


class Item(BaseModel):
    id: str = Field(description="It changes with each edit, so an old one is refused as stale.")
    video: VideoRef
    query: Quote
    verdict: Verdict
    start: float
    end: float


class Items(BaseModel):
    total: int
    counts: dict[str, int] = Field(description="Of each verdict, and of `videos`, among all these.")
    labels: list[Item]


class Judgement(Input):
    video: Id
    query: Sentence
    span: Span
    verdict: Literal["accept", "reject", "absent", "withdraw"]
    instead_of: Span | None = Field(default=None, description="The moment that this one corrects.")


class Label(BaseModel):
    video: Id
    name: Shown
    query: Quote
    accepted: list[tuple[float, float]]
    rejected: list[tuple[float, float]]
    absent: bool = Field(description="Whether nothing in the video matches.")


class Labels(BaseModel):
    file: Shown
    command: Shown = Field(description="Trains a model on the labels, for the server to offer.")
    labels: list[Label]
