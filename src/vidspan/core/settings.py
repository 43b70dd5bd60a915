"""The base class for validated settings in recipes and checkpoints."""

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
        """Validates `values`, reporting all errors at once, each as `section.name`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (cls._describe(problem, section) for problem in error.errors())
            raise VidspanError(" ".join(problems)) from None

    @classmethod
    def _describe(cls, problem: Any, section: str) -> str:
        name = ".".join(map(str, [section, *problem["loc"]]))
        if problem["type"] == "extra_forbidden":
            fields: Any = cls.model_fields
            for table in problem["loc"][:-1]:
                fields = fields[table].annotation.model_fields
            similar = get_close_matches(str(problem["loc"][-1]), fields)
            return f"There is no setting {name}. Try: {', '.join(similar or fields)}."
        if problem["type"] == "missing":
            return f"{name} is not set. Add {name}=VALUE."
        cause = problem["msg"].removeprefix("Value error, ")
        given = f" is {excerpt(problem['input'])}" if problem["loc"] else ""
        return f"{name}{given}: {cause[0].lower()}{cause[1:]}."
