"""Sentences to embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidspan.core.errors import excerpt, warn
from vidspan.core.features import unit_length
from vidspan.core.spans import Floats
from vidspan.encoders.manifest import TEXT_TOWER, TEXT_WEIGHTS, TOKEN_TABLE, Manifest
from vidspan.encoders.openvino_runtime import TextRuntime
from vidspan.encoders.vocabulary import Vocabulary

_BATCH = 16
_MOST_CHARACTERS_PER_TOKEN = 100  # bounds the tokenizer's work on an absurdly long query


class TextEncoder:
    def __init__(self, converted: Path) -> None:
        self._manifest = Manifest.load(converted)
        self._runtime = TextRuntime(converted / TEXT_TOWER, converted / TEXT_WEIGHTS)
        self._token_table = np.load(converted / TOKEN_TABLE, mmap_mode="r")
        self._vocabulary = Vocabulary(converted)

    def encode(self, sentences: Sequence[str]) -> Floats:
        """Shape (sentences, width), of unit length."""
        batches = [sentences[first : first + _BATCH] for first in range(0, len(sentences), _BATCH)]
        return unit_length(np.concatenate([self._encode_batch(batch) for batch in batches]))

    def _encode_batch(self, sentences: Sequence[str]) -> Floats:
        cleaned, length = [self._clean(text) for text in sentences], self._manifest.text_length
        tokenizer = self._vocabulary.tokenizer_for(cleaned)
        tokenizer.enable_truncation(length)
        tokenizer.enable_padding(length=length, pad_id=self._manifest.pad_token)
        encodings = tokenizer.encode_batch(cleaned)
        for sentence, encoding in zip(sentences, encodings, strict=True):
            if encoding.overflowing:
                warn(
                    f"The query {excerpt(sentence)} is too long for the encoder, and was cut to "
                    f"its first {length} tokens."
                )
        tokens = np.array([encoding.ids for encoding in encodings], dtype=np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        return self._runtime.encode(self._token_table[tokens].astype(np.float32), tokens, mask)

    def _clean(self, sentence: str) -> str:
        text = " ".join(sentence.split())[: self._manifest.text_length * _MOST_CHARACTERS_PER_TOKEN]
        text = text.encode(errors="replace").decode()  # arguments may hold undecodable bytes
        return text.lower() if self._manifest.lower_case else text
