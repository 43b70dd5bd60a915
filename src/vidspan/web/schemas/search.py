"""Searches and their results."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from vidspan.api.request import DIRECTIONS, match_values
from vidspan.core.limits import MAX_EXCLUSIONS, MAX_IMAGES, MAX_RESULTS
from vidspan.web.schemas.common import Id, Input, Quote, Seconds, Sentence, Shown, Video

_Box = Annotated[str, Field(max_length=100, examples=["0.5,0,1,1"])]


def _as_list(given: object) -> object:
    return [] if given is None else [given] if isinstance(given, str) else given


class Picture(BaseModel):
    id: Id


class Question(Input):
    """Give a `query`, an image or both. An image is a `picture`, or `frame_of` with `frame_at`."""

    query: Sentence | None = None
    picture: Annotated[list[Id], BeforeValidator(_as_list)] = Field(
        default=[], max_length=MAX_IMAGES, description="One or more ids from `POST /api/pictures`."
    )
    frame_of: Id | None = Field(default=None, description="A video, whose frame is the query.")
    frame_at: Seconds = 0
    frame_box: _Box | None = Field(default=None, description="One thing in it, given as `zone` is.")
    model: str | None = Field(default=None, max_length=300)


class _Options(Input):
    match: Literal[*match_values()] = "seen"  # type: ignore[valid-type]
    folder: Id | None = None
    video: Id | None = None
    top: int = Field(10, ge=1, le=MAX_RESULTS)
    offset: int = Field(0, ge=0, lt=MAX_RESULTS)
    min_score: float | None = Field(default=None, ge=0, le=1, description="Default: the model's.")
    min_length: Seconds | None = None
    max_length: Seconds | None = None
    all: bool = Field(False, description="Every match in every video, whatever `top` is.")
    sort: Literal["score", "time"] = "score"
    after: str | None = Field(default=None, max_length=40, examples=["2024-05-31T14:30"])
    before: str | None = Field(default=None, max_length=40, examples=["2024-06-01"])
    camera: str | None = Field(default=None, max_length=300)
    exclude: list[Sentence] = Field(
        [], max_length=MAX_EXCLUSIONS, description="What a moment must not show."
    )
    then: Sentence | None = Field(default=None, description="What must follow a moment.")
    then_within: Seconds | None = Field(default=None, description="The longest gap. Default: 60.")
    zone: _Box | None = Field(
        default=None, description="Left, top, right and bottom, in fractions of the frame."
    )
    moving: Literal[*DIRECTIONS] | None = None  # type: ignore[valid-type]
    verify: bool = Field(True, description="Whether the server's verifier, if any, checks them.")
    labels: bool = Field(False, description="Whether to follow the verdicts on this sentence.")


class Search(_Options, Question):
    pass


class Searches(_Options):
    queries: list[Sentence] = Field(min_length=1, max_length=100)
    model: str | None = Field(default=None, max_length=300)


class Part(BaseModel):
    video: Video
    start: float
    end: float
    outline: list[tuple[float, float, float, float, float]] = Field(
        description="Its thing's way, if known: each a time, and then a box as in `region`."
    )


class Moment(Part):
    parts: list[Part] = Field(
        description="If it crosses files, its span in each. Its own is that with its best frame."
    )
    score: float
    peak: float = Field(description="The time of its best frame, or else its middle.")
    verified: bool = Field(description="Whether a verifier's answer is part of the score.")
    accepted: bool = Field(description="Whether it is a span that a label accepts.")
    matched: list[str] = Field(
        description="Any of `seen`, `words`, `meaning`, `written`, `written meaning` and `heard`."
    )
    said: Quote | None
    written: Quote | None = Field(description="The text on screen that matched.")
    recorded: str | None = Field(description="Its start in ISO 8601, with a zone if that is known.")
    camera: str | None
    copies: list[Shown] = Field(description="The paths of the other files that it stands for.")
    region: tuple[float, float, float, float] | None = Field(
        description="Left, top, right and bottom, in fractions of the frame, if known."
    )


class Results(BaseModel):
    moments: list[Moment]
    more: bool = Field(description="Whether another page follows.")
    notes: list[Shown] = Field(description="What the search did not cover, warnings and hints.")
    causes: list[str] = Field(description="The kinds of those notes, such as `offline`.")


class Step(Results):
    """The results as they stand. In the last line of a stream, nothing is `unchecked`."""

    unchecked: int = Field(description="How many moments the verifier has yet to see.")


class Item(Moment):
    """A shot or a track. Its score means nothing."""

    kind: str | None = Field(description="A track's: `person`, `vehicle`, `animal` or `something`.")


class Outline(BaseModel):
    groups: list[list[Item]] = Field(description="With up to 1,000 items in all, in order of time.")
    total: int


class Saliency(BaseModel):
    edges: list[float]
    values: list[float] = Field(description="From 0 to 1, for the time between each two edges.")
