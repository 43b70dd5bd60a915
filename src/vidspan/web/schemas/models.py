"""The models that were trained on a server's labels."""

from datetime import datetime

from pydantic import BaseModel, Field

from vidspan.web.schemas.common import Input, Shown


class Training(Input):
    complete: bool = Field(
        False, description="Whether every occurrence is labelled, so that the rest is no match."
    )


class Model(BaseModel):
    name: Shown
    trained: datetime
    outcome: Shown = Field(description="How it compares with the default, in words.")
    is_offered: bool = Field(description="Whether it was found to be better than the default.")


class Models(BaseModel):
    models: list[Model] = Field(description="From the latest.")
