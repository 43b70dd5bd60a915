"""Videos, files and uploads."""

from pydantic import BaseModel, Field

from vidspan.web.schemas.common import Id, Input, Shown, Video


class VideoDetails(Video):
    width: int
    height: int
    frame_rate: float
    origin: float = Field(description="Add it to a time to get a browser's time in the file.")
    playable: bool = Field(description="Whether browsers can play the file. If not, use a preview.")


class Videos(BaseModel):
    total: int
    videos: list[Video]


class Folder(BaseModel):
    id: Id
    path: Shown
    videos: int


class Library(BaseModel):
    videos: int
    duration: float
    has_speech: bool
    folders: list[Folder]
    models: list[str] = Field(description="The first is the default.")
    has_verifier: bool = Field(description="Whether searches can get a second look.")
    upload_limit: int = Field(description="Bytes.")


class FrameTimes(BaseModel):
    times: list[float] = Field(description="Each starts a frame, and the last may end the video.")


class File(BaseModel):
    id: Id
    path: Shown
    title: Shown
    status: str = Field(
        description="`ready`, `partly indexed`, `not indexed`, `changed`, `deleted`, `offline` or "
        "`skipped`."
    )
    problem: Shown | None
    video: Id | None = Field(description="If it can be searched.")
    duration: float | None
    streams: list[str] = Field(description="Any of `seen`, `said`, `written` and `heard`.")
    is_upload: bool


class Files(BaseModel):
    total: int
    files: list[File]


class Upload(BaseModel):
    name: Shown = Field(description="The name that it was saved under, or that it has already.")
    duplicate: bool = Field(description="Whether the library had it, so that it was not saved.")
    damage: str | None = Field(description="What is wrong with it, if it is usable only in part.")


class Streams(Input):
    file: Id | None = Field(default=None, description="Default: all that is served.")
    transcribe: bool = False
    read_text: bool = False
    listen: bool = False
