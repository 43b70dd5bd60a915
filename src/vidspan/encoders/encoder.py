"""A CLIP-like model on this machine's hardware. Each half is loaded when it is first needed."""

import platform
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Protocol

import numpy as np

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import FeatureSpec, QueryFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats
from vidspan.encoders import cache, openvino_runtime
from vidspan.encoders.manifest import PICTURE_TOWER, REFERENCES, Manifest
from vidspan.encoders.sampling import SAMPLING
from vidspan.encoders.source import Source
from vidspan.encoders.text import TextEncoder
from vidspan.media.pictures import Framing, Pixels


class PictureRuntime(Protocol):
    name: str

    def submit(self, picture: Pixels) -> Future[Floats]:
        """Starts to encode a picture of shape (height, width, 3)."""

    def finish(self) -> None:
        """Returns when everything that was submitted has its result."""


class Encoder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.spec = FeatureSpec(source.name, source.revision, SAMPLING)
        self._pictures_in_use = threading.Lock()

    def prepare(self, progress: Progress = SILENT) -> Path:
        """Downloads and converts the model, unless that is done, and gives the result's folder."""
        return cache.converted(self.source, progress)

    @property
    def framing(self) -> Framing:
        manifest = self._manifest
        return Framing(manifest.picture_width, manifest.picture_height, manifest.crop)

    def encode_queries(self, sentences: Sequence[str]) -> list[QueryFeatures]:
        text, references = self._text
        return [QueryFeatures(embedding, references) for embedding in text.encode(sentences)]

    @contextmanager
    def pictures(self) -> Iterator[PictureRuntime]:
        """The picture tower, for one thread at a time."""
        with self._pictures_in_use:
            runtime = self._picture_runtime
            try:
                yield runtime
            finally:
                runtime.finish()

    @contextmanager
    def _loading(self) -> Iterator[Path]:
        folder = self.prepare()
        try:
            yield folder
        except Exception as error:  # tokenizers raises nothing narrower
            raise VidspanError(
                f"{folder}: the converted encoder cannot be loaded ({reason(error)}). "
                "Delete this folder, and it will be made again."
            ) from error

    @cached_property
    def _manifest(self) -> Manifest:
        with self._loading() as folder:
            return Manifest.load(folder)

    @cached_property
    def _text(self) -> tuple[TextEncoder, Floats]:
        with self._loading() as folder:
            return TextEncoder(folder), np.load(folder / REFERENCES)

    @cached_property
    def _picture_runtime(self) -> PictureRuntime:
        if _may_have_gpu():
            from vidspan.encoders import torch_runtime

            if device := torch_runtime.find_gpu():
                return torch_runtime.PictureRuntime(self.source.fetch(), self._manifest, device)
        with self._loading() as folder:
            return openvino_runtime.PictureRuntime(folder / PICTURE_TOWER)


def _may_have_gpu() -> bool:
    """Spares the seconds that importing torch takes, where its build can use no GPU anyway."""
    return platform.system() == "Darwin" or not version("torch").endswith("+cpu")
