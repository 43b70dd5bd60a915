"""What the API takes and gives. Times are seconds as a player shows them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from vidspan.core.errors import printable
from vidspan.core.limits import MAX_RESULTS, MAX_VIDEO_SECONDS
from vidspan.exporting.writing import Format
from vidspan.web.shelf import ID_DIGITS, Shelved

Id = Annotated[str, Field(pattern=f"^[0-9a-f]{{{ID_DIGITS}}}$")]
Seconds = Annotated[float, Field(ge=0, le=MAX_VIDEO_SECONDS, allow_inf_nan=False)]
Sentence = Annotated[str, Field(min_length=1, max_length=2000)]
Span = tuple[Seconds, Seconds]


class _Given(BaseModel):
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
    def of(cls, video: Shelved) -> "Video":
        name, folder = (printable(str(part)) for part in (video.path.name, video.path.parent))
        seconds, has_speech = video.stream.seconds, video.has_speech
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
    problems: list[str] = Field(description="Files that were skipped in the latest work, and why.")


class Picture(BaseModel):
    id: Id


class Upload(BaseModel):
    name: str = Field(description="As it was saved.")


class Question(_Given):
    """Give one of `query`, `picture`, and `frame_of` with `frame_at`."""

    query: Sentence | None = None
    picture: Id | None = Field(default=None, description="As `POST /api/pictures` gave it.")
    frame_of: Id | None = Field(default=None, description="A video, whose frame is the query.")
    frame_at: Seconds = 0
    model: str | None = Field(default=None, max_length=300)


class Search(Question):
    match: Literal["seen", "said", "both"] = "seen"
    folder: Id | None = None
    video: Id | None = None
    top: int = Field(10, ge=1, le=100)
    offset: int = Field(0, ge=0, lt=MAX_RESULTS)
    min_score: float | None = Field(
        default=None, ge=0, le=1, description="The default is the model's own."
    )
    min_length: Seconds | None = None
    max_length: Seconds | None = None


class Moment(BaseModel):
    video: Video
    start: float
    end: float
    score: float
    matched: list[Literal["seen", "words", "meaning"]]
    said: str | None


class Results(BaseModel):
    moments: list[Moment]
    more: bool = Field(description="Whether another page follows.")


class Saliency(BaseModel):
    edges: list[float]
    values: list[float] = Field(description="From 0 to 1, for the time between each two edges.")


class Verdict(_Given):
    video: Id
    query: Sentence
    span: Span
    verdict: Literal["accept", "reject", "withdraw"]
    instead_of: Span | None = Field(default=None, description="The moment that this one corrects.")


class Label(BaseModel):
    video: Id
    name: str
    query: str
    accepted: list[tuple[float, float]]
    rejected: list[tuple[float, float]]


class Labels(BaseModel):
    file: str
    command: str = Field(description="It trains a model on them, which the server then offers.")
    labels: list[Label]


class Chosen(_Given):
    video: Id
    start: Seconds
    end: Seconds
    score: float | None = Field(default=None, ge=0, le=1)
    said: str | None = Field(default=None, max_length=10_000)


class Export(_Given):
    format: Format = Field(description="`mp4` is one reel. Several `clips` come in a ZIP file.")
    moments: list[Chosen] = Field(min_length=1, max_length=200)
    question: Question = Field(Question(), description="What they were found with.")
    pad: float = Field(0, ge=0, le=600)
    stream_copy: bool = False
