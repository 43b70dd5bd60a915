"""Sentence embeddings for speech search. CLIP-like models capture only visual meaning."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from cachetools import cached

from vidspan.core.errors import ModelUnavailableError, VidspanError, reason
from vidspan.core.features import l2_normalise
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime import cache
from vidspan.encoders.runtime.batching import unpadded_batches
from vidspan.encoders.runtime.manifest import TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime

# Covers over fifty languages, and embeds a sentence near its translations.
SENTENCE_MODEL = ModelRef(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_CONVERTER = "vidspan.encoders.sentence.conversion"
_MAX_TOKENS, _MAX_CHARACTERS = 128, 2000
_BATCH = 32


class SentenceEncoder:
    def __init__(self, converted: Path) -> None:
        from tokenizers import Tokenizer

        self._runtime = Float32Runtime(converted / TEXT_TOWER)
        self._token_table = np.load(converted / TOKEN_TABLE, mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(converted / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "</s>" in a line is only text

    def encode(self, sentences: Sequence[str]) -> Floats:
        """Returns L2-normalised embeddings of shape (sentences, dim)."""
        texts = [text[:_MAX_CHARACTERS].encode(errors="replace").decode() for text in sentences]
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(texts)]
        embeddings: dict[int, Floats] = {}
        for batch in unpadded_batches(tokens, _BATCH):
            vectors = self._token_table[np.array([tokens[n] for n in batch])].astype(np.float32)
            embeddings |= zip(batch, self._runtime.run({"vectors": vectors})[0], strict=True)
        return l2_normalise(np.array([embeddings[number] for number in range(len(tokens))]))


@cached({}, key=lambda progress: None, condition=threading.Condition())
def load_sentence_encoder(progress: Progress) -> SentenceEncoder:
    """Loads the model once, downloading and converting it on first use."""
    try:
        folder = cache.converted(SENTENCE_MODEL, progress, _convert)
    except VidspanError as error:
        raise ModelUnavailableError(
            f"Speech is searched with {SENTENCE_MODEL}, which is unavailable "
            f"({reason(error.__cause__ or error)}). Check the network and the free disk space."
        ) from error
    try:
        return SentenceEncoder(folder)
    except Exception as error:  # tokenizers raises nothing narrower
        raise ModelUnavailableError(cache.cannot_load(folder, error)) from error


def _convert(original: Path, target: Path) -> None:
    if cause := cache.run_converter(_CONVERTER, original, target):
        raise VidspanError(cause)
