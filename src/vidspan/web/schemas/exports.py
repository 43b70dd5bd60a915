"""Requests to export."""

from typing import Annotated

from pydantic import Field

from vidspan.web.schemas.common import Id, Input, Seconds, Sentence
from vidspan.web.schemas.search import Question
from vidspan.web.state.downloads import Editor, Format

_Short = Annotated[str, Field(max_length=5000)]
_Share = Annotated[float, Field(ge=-1, le=2)]  # of the frame


class Span(Input):
    video: Id
    copy_id: Id | None = Field(default=None, description="Its video's. Default: any copy.")
    start: Seconds
    end: Seconds


class Chosen(Span):
    parts: list[Span] = Field([], max_length=10_000, description="As a search gave them.")
    score: float | None = Field(default=None, ge=0, le=1)
    said: str | None = Field(default=None, max_length=10_000)
    written: str | None = Field(default=None, max_length=10_000)
    peak: Seconds | None = None
    verified: bool = False
    accepted: bool = False
    matched: list[_Short] = Field([], max_length=10)
    region: tuple[_Share, _Share, _Share, _Share] | None = None
    copies: list[_Short] = Field([], max_length=1000)
    query: Sentence | None = Field(default=None, description="Its own, if not the question's.")
    name: str | None = Field(default=None, max_length=1000, description="Its video's, if gone.")


class Export(Input):
    format: Format = Field(description="`mp4` is one reel. Several `clips` come in a ZIP file.")
    moments: list[Chosen] = Field(min_length=1, max_length=1000)
    question: Question = Field(Question(), description="The query that found them.")
    title: str | None = Field(default=None, max_length=2000, description="Default: the query.")
    pad: float = Field(0, ge=0, le=600)
    stream_copy: bool = False
    editor: Editor | None = Field(default=None, description="The program that opens a timeline.")
