"""The types that every subject uses."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from vidspan.core.errors import printable
from vidspan.core.limits import MAX_VIDEO_SECONDS
from vidspan.web.state.video_registry import ID_DIGITS, ServedVideo, VideoRegistry

Id = Annotated[str, Field(pattern=f"^[0-9a-f]{{{ID_DIGITS}}}$")]
Seconds = Annotated[float, Field(ge=0, le=MAX_VIDEO_SECONDS, allow_inf_nan=False)]
Sentence = Annotated[str, Field(min_length=1, max_length=2000)]
Span = tuple[Seconds, Seconds]
Shown = Annotated[str, AfterValidator(printable)]  # a path or a message, which may not be Unicode
Quote = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Problem(BaseModel):
    detail: str = Field(description="The cause and the remedy, in words.")


class Video(BaseModel):
    id: Id
    copy_id: Id = Field(description="Tells this file from others with the same content.")
    name: Shown
    folder: Shown
    title: Shown = Field(description="Its name, after as many folders as tell it from others.")
    duration: float
    has_speech: bool
    is_partial: bool = Field(description="It is still being encoded, so its moments are rough.")

    @classmethod
    def of(cls, video: ServedVideo) -> "Video":
        path = {"name": video.path.name, "folder": str(video.path.parent)}
        return Video.model_validate(vars(video) | path | {"id": video.id, "copy_id": video.copy_id})


class VideoRef(BaseModel):
    """The video of a label or a select, which may be gone."""

    id: str
    copy_id: str | None
    title: Shown
    available: bool

    @classmethod
    def of(cls, content: str, path: str, videos: VideoRegistry) -> "VideoRef":
        served = videos.find(content, path)
        title = served.title if served else Path(path).name
        copy_id = served.copy_id if served else None
        return cls(id=content[:ID_DIGITS], copy_id=copy_id, title=title, available=bool(served))
