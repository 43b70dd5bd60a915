"""Feature layouts: where a dataset's feature files are, and how they are preprocessed."""

import tomllib
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.settings import Settings
from vidspan.datasets.example import Example

OWN_LAYOUTS = ("videos", "extracted")
GLOVE_SUFFIXES = (".txt", ".vec")
Paths = Annotated[
    tuple[str, ...], BeforeValidator(lambda path: [path] if isinstance(path, str) else path or [])
]


class Layout(Settings):
    """A feature layout. Paths are relative to the dataset's folder and may use {video}, {qid}."""

    video: Annotated[Paths, Field(min_length=1)]  # concatenated along the feature axis
    audio: Paths = ()
    text: str | None = None  # such a path, a GloVe file, or a transformers model
    normalise: bool = False  # each source's rows to unit length
    centre: bool = False  # subtract each video's mean row
    endpoints: bool = False  # append each clip's start and end, as fractions
    max_clips: PositiveInt = 1024  # a longer video is averaged down to this, never truncated
    max_tokens: PositiveInt = 100
    clip_seconds: PositiveFloat = 1.0  # that vidspan's own features are resampled to

    def fixed_paths(self, root: Path) -> list[Path]:
        """The files, and the folders of the files, that every query needs."""
        patterns = [*self.video, *self.audio]
        if self.text and (is_per_query(self.text) or self.text.endswith(GLOVE_SUFFIXES)):
            patterns.append(self.text)
        fixed = (takewhile(lambda part: not is_per_query(part), Path(p).parts) for p in patterns)
        paths = (root / Path(*parts).expanduser() for parts in fixed)
        return [path for path in dict.fromkeys(paths) if path != root]


def is_per_query(pattern: str) -> bool:
    return "{qid}" in pattern or "{video}" in pattern


def known_layout(name: str, dataset: str | None) -> dict[str, Any]:
    layouts = tomllib.loads(files(__package__).joinpath("layouts.toml").read_text("utf-8"))
    if name not in layouts:
        raise VidspanError(f"data.layout is {excerpt(name)}. Try: {', '.join(layouts)}.")
    common = {key: value for key, value in layouts[name].items() if key in Layout.model_fields}
    return common | dict(layouts[name].get(dataset, {}))


def file_for(example: Example, pattern: str, root: Path) -> Path:
    # Not str.format, to which any other brace in a path would mean something.
    name = pattern.replace("{qid}", str(example.qid)).replace("{video}", example.video)
    return root / Path(name).expanduser()
