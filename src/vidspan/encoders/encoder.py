"""A CLIP-like model on this machine's hardware. Each half is loaded when it is first needed."""

import platform
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats
from vidspan.encoders import cache, openvino_runtime
from vidspan.encoders.manifest import PICTURE_TOWER, REFERENCES, Manifest
from vidspan.encoders.picture_queue import PictureQueue, PictureRuntime
from vidspan.encoders.source import Source
from vidspan.encoders.text import TextEncoder
from vidspan.media.pictures import Framing


class Encoder:
    """Safe to share between threads."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._loading_pictures = threading.Lock()

    def prepare(self, progress: Progress = SILENT) -> Path:
        """Downloads and converts the model, unless that is done, and gives the result's folder."""
        return cache.converted(self.source, progress)

    @property
    def framing(self) -> Framing:
        manifest = self._manifest
        return Framing(manifest.picture_width, manifest.picture_height, manifest.crop)

    def encode_queries(self, sentences: Sequence[str]) -> list[QueryFeatures]:
        text, references = self._text
        with self._loading(sqlite3.Error):  # the merges are read as they are needed
            embeddings = text.encode(sentences)
        return [QueryFeatures(embedding, references) for embedding in embeddings]

    def pictures(self) -> PictureQueue:
        with self._loading_pictures:
            return self._pictures

    @contextmanager
    def _loading(self, fault: type[Exception] = Exception) -> Iterator[Path]:
        folder = self.prepare()
        try:
            yield folder
        except fault as error:  # tokenizers raises nothing narrower
            raise VidspanError(cache.cannot_load(folder, error)) from error

    @cached_property
    def _manifest(self) -> Manifest:
        with self._loading() as folder:
            return Manifest.load(folder)

    @cached_property
    def _text(self) -> tuple[TextEncoder, Floats]:
        with self._loading() as folder:
            return TextEncoder(folder), np.load(folder / REFERENCES)

    @cached_property
    def _pictures(self) -> PictureQueue:
        return PictureQueue(self._picture_runtime())

    def _picture_runtime(self) -> PictureRuntime:
        if _may_have_gpu():
            from vidspan.encoders.devices import find_gpu

            if device := find_gpu():
                from vidspan.encoders import torch_runtime  # imports transformers

                return torch_runtime.PictureRuntime(self.source.fetch(), self._manifest, device)
        with self._loading() as folder:
            return openvino_runtime.PictureRuntime(folder / PICTURE_TOWER)


@lru_cache(maxsize=1)
def encoder_for(source: Source) -> Encoder:
    """The latest stays loaded."""
    return Encoder(source)


def _may_have_gpu() -> bool:
    """Spares the seconds that importing torch takes, where its build can use no GPU anyway."""
    from importlib.metadata import version

    return platform.system() == "Darwin" or not version("torch").endswith("+cpu")
