"""Runs SmolVLM2 on the CPU, without torch or a server."""

import hashlib
import threading
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from vidspan.core.errors import VidspanError, reason
from vidspan.core.progress import SILENT, Progress
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime import cache
from vidspan.encoders.runtime.manifest import IMAGE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime
from vidspan.encoders.verifier.interface import Verifier, VerifierError, question
from vidspan.media.images import ImageSpec, Pixels

SMOLVLM = ModelRef(
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct", "4cde9d208e19519c36917aa170fffc7e381aa0ad"
)
_CONVERTER = "vidspan.encoders.verifier.conversion"
_IMAGE = ImageSpec(512, 512)
_FRAMES_KEPT = 256  # 0.25 MB each
# Its chat template, before and after an image's tokens.
_BEFORE = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER = "<fake_token_around_image>{}<end_of_utterance>\nAssistant:"


class BuiltInVerifier(Verifier):
    def __init__(self, source: ModelRef = SMOLVLM) -> None:
        self.name, self._source = source.name, source
        self._towers: _Towers | None = None
        self._lock = threading.RLock()  # one question takes all the cores

    def prepare(self, progress: Progress) -> None:
        self._loaded(progress)

    def image_spec(self, aspect: float) -> ImageSpec:
        return _IMAGE

    def log_odds(self, image: Pixels, sentence: str) -> float:
        with self._lock:
            towers = self._loaded(SILENT)
            return towers.answer(towers.see(image), question(sentence))

    def _loaded(self, progress: Progress) -> "_Towers":
        with self._lock:
            if self._towers is None:
                try:
                    folder = cache.converted(self._source, progress, _convert, kind="verifier")
                except VidspanError as error:
                    raise VerifierError(reason(error.__cause__ or error)) from error
                try:
                    self._towers = _Towers(folder)
                except Exception as error:  # tokenizers raises nothing narrower
                    raise VerifierError(cache.cannot_load(folder, error).rstrip(".")) from error
            return self._towers


class _Towers:
    def __init__(self, converted: Path) -> None:
        from tokenizers import Tokenizer

        self._vision = Float32Runtime(converted / IMAGE_TOWER, is_small=True)
        self._language = Float32Runtime(converted / TEXT_TOWER, is_small=True)
        self._token_table = np.load(converted / TOKEN_TABLE, mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(converted / TOKENIZER))
        self._seen = LRUCache[bytes, Floats](_FRAMES_KEPT)

    def see(self, image: Pixels) -> Floats:
        """Returns a frame's vision tokens, (64, dim). They are most of the work, so are kept."""
        key = hashlib.sha256(image.tobytes()).digest()
        if key not in self._seen:
            self._seen[key] = self._vision.run({"images": image[None]})[0][0]
        return self._seen[key]

    def answer(self, vision_tokens: Floats, prompt: str) -> float:
        parts = self._embedded(_BEFORE), vision_tokens, self._embedded(_AFTER.format(prompt))
        vectors = np.vstack(parts, dtype=np.float32)
        return float(self._language.run({"vectors": vectors[None]})[0].item())

    def _embedded(self, text: str) -> Floats:
        tokens = self._tokenizer.encode(text, add_special_tokens=False).ids
        vectors: Floats = self._token_table[tokens]
        return vectors


def _convert(original: Path, target: Path) -> None:
    if cause := cache.run_converter(_CONVERTER, original, target):
        raise VidspanError(cause)
