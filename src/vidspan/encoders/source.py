"""Where an encoder's files come from: the Hugging Face hub, or a folder."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vidspan.core.errors import VidspanError, excerpt, reason

DEFAULT_ENCODER = "google/siglip2-base-patch16-224"
_DEFAULT_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
DEFAULT_TRANSCRIBER = "openai/whisper-base"
_FOLDER = "folder"  # stands for a folder's name, so that moving it keeps its features valid

# Never *.bin, which are pickles, and never *.py.
_MODEL_FILES = ("*.json", "*.txt", "model*.safetensors")
_TIMEOUT_SECONDS = 30
_HUB_NAME = re.compile(r"(?P<name>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>\w[\w./-]*))?", re.ASCII)


@dataclass(frozen=True)
class Source:
    """One exact version of a model."""

    name: str
    revision: str
    folder: Path | None = None  # for a model that is not from the hub

    def __str__(self) -> str:
        return str(self.folder or self.name)

    def fetch(self) -> Path:
        """The folder with the model's files, downloaded if need be."""
        return self.folder or _snapshot(self.name, self.revision)

    def is_same_as(self, other: "Source") -> bool:
        return (self.name, self.revision) == (other.name, other.revision)

    def described(self) -> str:
        return f"{self} (revision {self.revision[:8]})"

    def to_json(self) -> dict[str, str]:
        where = {"folder": str(self.folder.resolve())} if self.folder else {}
        return {"name": self.name, "revision": self.revision} | where

    @classmethod
    def from_json(cls, noted: Any) -> Self:
        folder = Path(noted["folder"]) if "folder" in noted else None
        return cls(noted["name"], noted["revision"], folder)

    def as_it_is_now(self) -> "Source":
        """A folder may have been changed or moved since a checkpoint noted it."""
        if self.folder and not self.folder.is_dir():
            raise VidspanError(
                f"{self.folder}: the model was trained with the encoder in this folder, which is "
                "gone. Put it back, or correct its path in the model's config.json."
            )
        return resolve(str(self.folder)) if self.folder else self


@dataclass(frozen=True)
class Encoders:
    """The models that make a grounder's inputs."""

    picture: Source  # which also encodes queries
    sound: Source | None = None

    @classmethod
    def named(cls, picture: str | None = None, sound: str | None = None) -> Self:
        seeing = resolve(DEFAULT_ENCODER if picture is None else picture)
        return cls(seeing, None if sound is None else resolve(sound))

    def to_json(self) -> dict[str, Any]:
        return {"picture": self.picture.to_json(), "sound": self.sound and self.sound.to_json()}

    @classmethod
    def from_json(cls, noted: Any) -> Self:
        sound = Source.from_json(noted["sound"]) if noted["sound"] else None
        return cls(Source.from_json(noted["picture"]), sound)


def resolve(encoder: str) -> Source:
    """Takes a folder, a hub name, or `name@revision`. The default needs no network for this."""
    if encoder == DEFAULT_ENCODER:
        return Source(DEFAULT_ENCODER, _DEFAULT_REVISION)
    folder = Path(encoder)
    if encoder and folder.is_dir():
        return Source(_FOLDER, _digest(folder), folder.absolute())
    parts = _HUB_NAME.fullmatch(encoder)
    if parts is None:
        raise VidspanError(
            f"The encoder {excerpt(encoder, 200)} is neither a folder nor the name of a model. "
            f"Give a folder saved by transformers, or a name like {DEFAULT_ENCODER}."
        )
    # The hub's cache names a snapshot's folder after its commit.
    return Source(parts["name"], _snapshot(parts["name"], parts["revision"]).name)


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("model*.safetensors"))


def _digest(folder: Path) -> str:
    """Small files count whole. Weights count by blocks spread over them, as training alters all."""
    if not _has_weights(folder):
        raise VidspanError(
            f"{folder}: there is no config.json and model.safetensors here. "
            "Give a folder written by a transformers model's save_pretrained()."
        )
    digest, block, blocks = hashlib.sha256(), 4096, 1024
    for path in sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)):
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


@contextmanager
def _discreet_hub() -> Iterator[None]:
    """No telemetry, and no log of each retry. The rest of the user's program keeps its settings."""
    from huggingface_hub import constants

    logger = logging.getLogger("huggingface_hub")
    level, was_disabled = logger.level, constants.HF_HUB_DISABLE_TELEMETRY
    logger.setLevel(logging.ERROR)
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        logger.setLevel(level)
        constants.HF_HUB_DISABLE_TELEMETRY = was_disabled


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, model_info, snapshot_download

    def snapshot(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name,
                revision=revision,
                allow_patterns=list(_MODEL_FILES),
                local_files_only=offline,
            )
        )

    try:
        if _has_weights(stored := snapshot(offline=True)):
            return stored
    except OSError:
        pass  # not stored yet
    try:
        with _discreet_hub():
            # Fails at once without a network, where a download would keep trying.
            model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS)
            folder = snapshot(offline=False)
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise VidspanError(
            f"The encoder {name} is not a folder, and the Hugging Face hub has no such model or "
            "revision that you may read. Check the name, or log in with `hf auth login`."
        ) from error
    except Exception as error:  # the hub passes on the errors of whichever HTTP client it uses
        raise VidspanError(
            f"The encoder {name} could not be downloaded from the Hugging Face hub "
            f"({reason(error.__cause__ or error)}). Check the network and the free disk space, "
            "or give a folder that holds the model with --encoder."
        ) from error
    if not _has_weights(folder):
        raise VidspanError(
            f"The encoder {name} has no model.safetensors, or the hub could not be reached to "
            "download it. Pickled weights are not read: convert them, and give their folder."
        )
    return folder
