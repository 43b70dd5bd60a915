"""The files in a converted encoder's folder, and its preprocessing settings."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

# Part of the folder's name. Increase it when conversion changes, to rebuild the cache.
CONVERSION_VERSION = 2

IMAGE_TOWER = "picture.xml"
TEXT_TOWER = "text.xml"
TEXT_WEIGHTS = "text-weights"  # a folder, with a file for each input that takes a matrix
TOKEN_TABLE = "tokens.npy"
TOKENIZER = "tokenizer.json"
MERGES = "merges.sqlite"
REFERENCES = "references.npy"
INT8 = "int8-2"  # a folder with a quantised image tower, made when it is first needed
TEXT_INT8 = "text-int8-1"  # likewise, for the text tower
_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    picture_width: int
    picture_height: int
    crop: bool
    pixel_mean: list[float]  # of red, green and blue, on a scale of 0 to 1
    pixel_std: list[float]
    text_length: int  # tokens; every query is padded or truncated to this
    pad_token: int
    lower_case: bool

    def save(self, folder: Path) -> None:
        (folder / _MANIFEST).write_text(json.dumps(asdict(self), indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        return cls(**json.loads((folder / _MANIFEST).read_bytes()))
