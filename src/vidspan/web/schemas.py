"""The API's request and response models. Times are seconds as a player shows them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from vidspan.api.request import match_values
from vidspan.api.serving.transfers import Format
from vidspan.api.serving.video_registry import ID_DIGITS, ServedVideo
from vidspan.core.errors import printable
from vidspan.core.limits import MAX_EXCLUSIONS, MAX_RESULTS, MAX_VIDEO_SECONDS

Id = Annotated[str, Field(pattern=f"^[0-9a-f]{{{ID_DIGITS}}}$")]
Seconds = Annotated[float, Field(ge=0, le=MAX_VIDEO_SECONDS, allow_inf_nan=False)]
Sentence = Annotated[str, Field(min_length=1, max_length=2000)]
Span = tuple[Seconds, Seconds]


class _Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    detail: str = Field(description="The cause and the remedy, in words.")


class Video(BaseModel):
    id: Id
    name: str
    folder: str
    duration: float
    has_speech: bool

    @classmethod
    def of(cls, video: ServedVideo) -> "Video":
        name, folder = (printable(str(part)) for part in (video.path.name, video.path.parent))
        seconds, has_speech = video.duration, video.has_speech
        return cls(id=video.id, name=name, folder=folder, duration=seconds, has_speech=has_speech)


class VideoDetails(Video):
    width: int
    height: int
    frame_rate: float
    playable: bool = Field(description="Whether browsers can play the file. If not, use a preview.")


class Videos(BaseModel):
    total: int
    videos: list[Video]


class Folder(BaseModel):
    id: Id
    path: str
    videos: int


class Library(BaseModel):
    videos: int
    duration: float
    has_speech: bool
    folders: list[Folder]
    models: list[str] = Field(description="The first is the default.")
    upload_limit: int = Field(description="Bytes.")


class Task(BaseModel):
    label: str
    progress: float | None = Field(description="From 0 to 1, if it is known.")


class Indexing(BaseModel):
    busy: bool
    tasks: list[Task]
    problems: list[str] = Field(description="Files that were skipped in the latest pass, and why.")


class Picture(BaseModel):
    id: Id


class Upload(BaseModel):
    name: str = Field(description="The name that it was saved under.")


class Question(_Input):
    """Give a `query`, an image or both. An image is a `picture`, or `frame_of` with `frame_at`."""

    query: Sentence | None = None
    picture: Id | None = Field(default=None, description="An id from `POST /api/pictures`.")
    frame_of: Id | None = Field(default=None, description="A video, whose frame is the query.")
    frame_at: Seconds = 0
    model: str | None = Field(default=None, max_length=300)


class _Options(_Input):
    match: Literal[*match_values()] = "seen"  # type: ignore[valid-type]
    folder: Id | None = None
    video: Id | None = None
    top: int = Field(10, ge=1, le=100)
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


class Search(_Options, Question):
    pass


class Searches(_Options):
    queries: list[Sentence] = Field(min_length=1, max_length=100)
    model: str | None = Field(default=None, max_length=300)


class Moment(BaseModel):
    video: Video
    start: float
    end: float
    score: float
    matched: list[str] = Field(
        description="Any of `seen`, `words`, `meaning`, `written`, `written meaning` and `heard`."
    )
    said: str | None
    written: str | None = Field(description="The text on screen that matched.")
    recorded: str | None = Field(description="Its start in ISO 8601, with a zone if that is known.")
    camera: str | None
    copies: list[str] = Field(description="The paths of the other files that it stands for.")
    region: tuple[float, float, float, float] | None = Field(
        description="Left, top, right and bottom, in fractions of the frame, if known."
    )


class Results(BaseModel):
    moments: list[Moment]
    more: bool = Field(description="Whether another page follows.")
    notes: list[str] = Field(description="What some videos lack for this search, and hints.")


class Saliency(BaseModel):
    edges: list[float]
    values: list[float] = Field(description="From 0 to 1, for the time between each two edges.")


class Verdict(_Input):
    video: Id
    query: Sentence
    span: Span
    verdict: Literal["accept", "reject", "absent", "withdraw"]
    instead_of: Span | None = Field(default=None, description="The moment that this one corrects.")


class Label(BaseModel):
    video: Id
    name: str
    query: str
    accepted: list[tuple[float, float]]
    rejected: list[tuple[float, float]]
    absent: bool = Field(description="Whether nothing in the video matches.")


class Labels(BaseModel):
    file: str
    command: str = Field(description="Trains a model on the labels, for the server to offer.")
    labels: list[Label]


class Chosen(_Input):
    video: Id
    start: Seconds
    end: Seconds
    score: float | None = Field(default=None, ge=0, le=1)
    said: str | None = Field(default=None, max_length=10_000)


class Export(_Input):
    format: Format = Field(description="`mp4` is one reel. Several `clips` come in a ZIP file.")
    moments: list[Chosen] = Field(min_length=1, max_length=200)
    question: Question = Field(Question(), description="The query that found them.")
    pad: float = Field(0, ge=0, le=600)
    stream_copy: bool = False
