"""References to pretrained models, on the Hugging Face hub or in a folder."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vidspan.core.errors import VidspanError, excerpt, reason
from vidspan.encoders import hub

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
_DEFAULT_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
DEFAULT_TRANSCRIBER = "openai/whisper-base"
MAX_LOADED_MODELS = 4  # models of each kind that stay in memory
_FOLDER = "folder"  # stands for a folder's name, so that moving it keeps its features valid
_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>\w[\w./-]*))?", re.ASCII)


@dataclass(frozen=True)
class ModelRef:
    """One exact version of a model."""

    name: str
    revision: str
    folder: Path | None = None  # for a model that is not from the hub

    def __str__(self) -> str:
        return str(self.folder or self.name)

    def fetch(self, into: Path | None = None) -> Path:
        """The folder with the model's files. See `hub.snapshot` for how it is downloaded."""
        return self.folder or hub.snapshot(self.name, self.revision, into)

    def is_same_model(self, other: "ModelRef") -> bool:
        return (self.name, self.revision) == (other.name, other.revision)

    def pinned_name(self) -> str:
        """A name that `resolve` turns into this very model."""
        return str(self.folder) if self.folder else f"{self.name}@{self.revision}"

    def described(self) -> str:
        return f"{self} (revision {self.revision[:8]})"

    def to_json(self) -> dict[str, str]:
        where = {"folder": str(self.folder.resolve())} if self.folder else {}
        return {"name": self.name, "revision": self.revision} | where

    @classmethod
    def from_json(cls, data: Any) -> Self:
        folder = Path(data["folder"]) if "folder" in data else None
        return cls(data["name"], data["revision"], folder)

    def refreshed(self) -> "ModelRef":
        """Resolves a local model again, as it may have changed or moved since it was recorded."""
        if self.folder and not self.folder.is_dir():
            raise VidspanError(
                f"{self.folder}: the model was trained with the encoder in this folder, which is "
                "gone. Put it back, or correct its path in the model's config.json."
            )
        return resolve(str(self.folder)) if self.folder else self


@dataclass(frozen=True)
class Encoders:
    """The models that produce a grounder's inputs."""

    image: ModelRef  # which also encodes queries
    audio: ModelRef | None = None

    @classmethod
    def named(cls, image: str | None = None, audio: str | None = None) -> Self:
        vision = resolve(DEFAULT_ENCODER if image is None else image)
        return cls(vision, None if audio is None else resolve(audio))

    def to_json(self) -> dict[str, Any]:
        return {"picture": self.image.to_json(), "sound": self.audio and self.audio.to_json()}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        audio = ModelRef.from_json(data["sound"]) if data["sound"] else None
        return cls(ModelRef.from_json(data["picture"]), audio)


def resolve(encoder: str) -> ModelRef:
    """Resolves a folder, a hub name or `name@revision`. The default needs no network."""
    if encoder == DEFAULT_ENCODER:
        return ModelRef(DEFAULT_ENCODER, _DEFAULT_REVISION)
    folder = Path(encoder)
    if encoder and folder.is_dir():
        return ModelRef(_FOLDER, _digest(folder), folder.absolute())
    parts = _HUB_NAME.fullmatch(encoder)
    if parts is None:
        raise VidspanError(
            f"The encoder {excerpt(encoder, 200)} is neither a folder nor the name of a model. "
            f"Give a folder saved by transformers, or a name like {DEFAULT_ENCODER}."
        )
    return ModelRef(parts["name"], hub.commit(parts["name"], parts["revision"]))


def is_model_name(text: str) -> bool:
    """Whether it has the form of a name on the hub."""
    return _HUB_NAME.fullmatch(text) is not None


def _digest(folder: Path) -> str:
    """Hashes a model: small files whole, and weights by sampled blocks, as training alters all."""
    if not hub.has_weights(folder):
        raise VidspanError(
            f"{folder}: there is no config.json and model.safetensors here. "
            "Give a folder written by a transformers model's save_pretrained()."
        )
    digest, block, blocks = hashlib.sha256(), 4096, 1024
    for path in sorted(path for pattern in hub.MODEL_FILES for path in folder.glob(pattern)):
        try:
            size = path.stat().st_size
            digest.update(f"{path.name} {size}".encode(errors="replace"))
            with path.open("rb") as file:
                for position in range(0, size, max(size // blocks, block)):
                    file.seek(position)
                    digest.update(file.read(block))
        except OSError as error:
            raise VidspanError(f"{path}: cannot be read ({reason(error)}).") from error
    return digest.hexdigest()[:40]
