"""Runs a CLIP-like model on the CPU or GPU. Each tower is loaded on first use."""

import os
import platform
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache, cached

from vidspan.core.device import requested_device
from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import DEFAULT_ENCODER, MAX_LOADED_MODELS, ModelRef
from vidspan.encoders.runtime import cache, openvino_runtime
from vidspan.encoders.runtime.batch_queue import BatchQueue
from vidspan.encoders.runtime.loaded_models import LOADING_LOCK
from vidspan.encoders.runtime.manifest import IMAGE_TOWER, INT8, REFERENCES, TEXT_INT8, Manifest
from vidspan.encoders.runtime.precision import cpu_precision
from vidspan.encoders.runtime.quantisation import quantise
from vidspan.encoders.vision_text.references import REFERENCE_SENTENCES
from vidspan.encoders.vision_text.text import TextEncoder, quantise_text

if TYPE_CHECKING:  # it imports PyAV, which can wait until the text tower has begun to load
    from vidspan.media.images import ImageSpec

_CONVERTER = "vidspan.encoders.vision_text.conversion"


class VisionTextEncoder:
    """Embeds frames and queries in one space. Thread-safe."""

    def __init__(self, model_ref: ModelRef) -> None:
        self.source = model_ref
        self._images_lock, self._text_lock = threading.Lock(), threading.Lock()

    def prepare(self, progress: Progress = SILENT) -> Path:
        """Downloads and converts the model if necessary, and returns the converted folder."""
        return cache.converted(self.source, progress, self._convert, keeps_original=_has_gpu)

    def preload_text(self) -> None:
        """Starts loading the text tower on a thread, if the model has been converted."""

        def load() -> None:
            with suppress(VidspanError):  # its first use reports that
                self.encode_queries(["a"])  # as the runtime repacks its weights in the first run

        if os.path.isdir(cache.folder_for(self.source)):  # noqa: PTH112 (Path.is_dir may raise)
            openvino_runtime.import_openvino()  # which holds the GIL, so a thread would not help
            threading.Thread(target=load, name="vidspan-preload").start()

    @property
    def image_spec(self) -> "ImageSpec":
        from vidspan.media.images import ImageSpec

        manifest = self._manifest
        return ImageSpec(manifest.picture_width, manifest.picture_height, manifest.crop)

    def encode_queries(self, sentences: Sequence[str]) -> list[QueryFeatures]:
        with self._text_lock:
            text, references = self._text
        with self._loading(sqlite3.Error):  # the merges are read as they are needed
            embeddings = text.encode(sentences)
        pairs = zip(embeddings, sentences, strict=True)
        return [QueryFeatures(embedding, references, text=text) for embedding, text in pairs]

    def images(self) -> BatchQueue:
        with self._images_lock:
            return self._images

    def _convert(self, original: Path, target: Path) -> None:
        if cause := cache.run_converter(_CONVERTER, original, target):
            raise VidspanError(
                f"The encoder {self.source} cannot be prepared ({cause}). It must be a CLIP-like "
                f"transformers model, with room for it in memory and in {target.parent}."
            )
        np.save(target / REFERENCES, TextEncoder(target).encode(REFERENCE_SENTENCES))

    @property
    def _is_default(self) -> bool:
        return self.source.name == DEFAULT_ENCODER

    def _precision(self, quantised: Path) -> str:
        # Only the default encoder's accuracy in int8 is known. A cache may be read-only.
        is_to_be_had = quantised.is_dir() or os.access(quantised.parent, os.W_OK)
        return cpu_precision(may_quantise=self._is_default and is_to_be_had)

    @contextmanager
    def _loading(self, caught: type[Exception] = Exception) -> Iterator[Path]:
        folder = self.prepare()
        try:
            yield folder
        except VidspanError:
            raise
        except caught as error:  # tokenizers raises nothing narrower
            raise VidspanError(cache.cannot_load(folder, error)) from error

    @cached_property
    def _manifest(self) -> Manifest:
        with self._loading() as folder:
            return Manifest.load(folder)

    @cached_property
    def _text(self) -> tuple[TextEncoder, Floats]:
        with self._loading() as folder:
            quantised = None
            if self._is_default and self._precision(folder / TEXT_INT8) == "int8":
                quantised = cache.built(folder / TEXT_INT8, self.prepare, quantise_text, SILENT)
            return TextEncoder(folder, quantised), np.load(folder / REFERENCES)

    @cached_property
    def _images(self) -> BatchQueue:
        if device := _gpu():
            original, manifest = self.source.fetch(), self._manifest
            with LOADING_LOCK:
                from vidspan.encoders.vision_text import torch_runtime  # imports transformers

                return BatchQueue(torch_runtime.ImageRuntime(original, manifest, device))
        with self._loading() as folder:
            tower, precision = folder, self._precision(folder / INT8)
            if precision == "int8":
                tower = cache.built(folder / INT8, self.prepare, quantise, SILENT)
            return BatchQueue(openvino_runtime.ImageRuntime(tower / IMAGE_TOWER, precision))


@cached(LRUCache(MAX_LOADED_MODELS), condition=threading.Condition())
def load_encoder(model_ref: ModelRef) -> VisionTextEncoder:
    return VisionTextEncoder(model_ref)


def _has_gpu() -> bool:
    """A GPU runs the model as it was downloaded, and the CPU only its converted form."""
    return _gpu() is not None


def _gpu() -> str | None:
    if not _may_have_gpu():
        return None
    from vidspan.encoders.runtime.devices import find_gpu

    return find_gpu()


def _may_have_gpu() -> bool:
    """False for a CPU-only torch build. Checked without importing torch, which takes seconds."""
    from importlib.metadata import version

    if (requested := requested_device()) != "auto":
        return requested != "cpu"  # and if there is none, `find_gpu` says so
    return platform.system() == "Darwin" or not version("torch").endswith("+cpu")
