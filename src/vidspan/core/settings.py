"""Typed settings, as recipes and checkpoints hold them."""

from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vidspan.core.errors import VidspanError, excerpt

Share = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def parse(cls, values: Any, section: str) -> Self:
        """Reports every fault at once, each as `section.name`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = (cls._describe(fault, section) for fault in error.errors())
            raise VidspanError(" ".join(faults)) from None

    @classmethod
    def _describe(cls, fault: Any, section: str) -> str:
        name = ".".join(map(str, [section, *fault["loc"]]))
        if fault["type"] == "extra_forbidden":
            near = get_close_matches(str(fault["loc"][-1]), cls.model_fields)
            return f"There is no setting {name}. Try: {', '.join(near or cls.model_fields)}."
        if fault["type"] == "missing":
            return f"{name} is not set. Add {name}=VALUE."
        cause = fault["msg"].removeprefix("Value error, ")
        given = f" is {excerpt(fault['input'])}" if fault["loc"] else ""
        return f"{name}{given}: {cause[0].lower()}{cause[1:]}."
