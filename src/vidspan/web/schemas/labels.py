"""Labels, as clients send and list them."""

from pydantic import BaseModel, Field

from vidspan.web.schemas.common import Id, Input, Quote, Sentence, Span, VideoRef
from vidspan.web.state.labelling import Verdict


class LabelEdit(Input):
    query: Sentence
    verdict: Verdict = Field(
        description="`accept` and `reject` are of the span. `absent` says that nothing in the "
        "video matches, and `complete` that nothing does but what is accepted."
    )
    span: Span | None = Field(default=None, description="Needed to accept or reject.")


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
