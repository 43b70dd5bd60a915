"""What sentences mean, for searching speech. A CLIP-like model knows only what they look like."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import unit_length
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.encoders import cache
from vidspan.encoders.manifest import TEXT_TOWER, TOKEN_TABLE, TOKENIZER
from vidspan.encoders.openvino_runtime import SmallRuntime
from vidspan.encoders.source import Source

# It knows over fifty languages, and a sentence lies near its translations.
SOURCE = Source(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_CONVERTER = "vidspan.encoders.meaning_conversion"
_MOST_TOKENS, _MOST_CHARACTERS = 128, 2000
_BATCH = 32


class UnavailableError(VidspanError):
    """The model cannot be had just now."""


class MeaningEncoder:
    def __init__(self, converted: Path) -> None:
        from tokenizers import Tokenizer

        self._runtime = SmallRuntime(converted / TEXT_TOWER)
        self._token_table = np.load(converted / TOKEN_TABLE, mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(converted / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "</s>" in a line is only text

    def encode(self, sentences: Sequence[str]) -> Floats:
        """Shape (sentences, width), of unit length."""
        texts = [text[:_MOST_CHARACTERS].encode(errors="replace").decode() for text in sentences]
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(texts)]
        by_length = defaultdict(list)  # so that none is padded
        for number, own in enumerate(tokens):
            by_length[len(own)].append(number)
        made: dict[int, Floats] = {}
        for group in by_length.values():
            for batch in (group[first : first + _BATCH] for first in range(0, len(group), _BATCH)):
                vectors = self._token_table[np.array([tokens[n] for n in batch])].astype(np.float32)
                made.update(zip(batch, self._runtime.run({"vectors": vectors})[0], strict=True))
        return unit_length(np.array([made[number] for number in range(len(tokens))]))


_loading = threading.Lock()
_loaded: list[MeaningEncoder] = []


def meaning_encoder(progress: Progress) -> MeaningEncoder:
    """It is downloaded and converted the first time, and stays loaded."""
    with _loading:
        if not _loaded:
            _loaded.append(_load(progress))
    return _loaded[0]


def _load(progress: Progress) -> MeaningEncoder:
    try:
        folder = cache.converted(SOURCE, progress, _convert)
    except VidspanError as error:
        raise UnavailableError(
            f"Speech is searched with {SOURCE}, which cannot be had "
            f"({reason(error.__cause__ or error)}). Check the network and the free disk space."
        ) from error
    try:
        return MeaningEncoder(folder)
    except Exception as error:  # tokenizers raises nothing narrower
        raise UnavailableError(cache.cannot_load(folder, error)) from error


def _convert(source: Source, original: Path, target: Path) -> None:
    if cause := cache.run_converter(_CONVERTER, original, target):
        raise VidspanError(cause)
