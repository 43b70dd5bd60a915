"""The text half of a CLIP-like model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidspan.core.errors import excerpt, warn
from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats, Indices
from vidspan.encoders.runtime.batch_queue import BatchQueue
from vidspan.encoders.runtime.manifest import TEXT_TOWER, TEXT_WEIGHTS, TOKEN_TABLE, Manifest
from vidspan.encoders.runtime.openvino_runtime import TextRuntime
from vidspan.encoders.vision_text.vocabulary import Vocabulary

_BATCH = 16
_MAX_CHARACTERS_PER_TOKEN = 100  # bounds the tokenizer's work on an absurdly long query


class _Tower:
    name, streams, max_batch_size = "OpenVINO, f32", 1, _BATCH

    def __init__(self, converted: Path) -> None:
        self._runtime = TextRuntime(converted / TEXT_TOWER, converted / TEXT_WEIGHTS)
        self._token_table = np.load(converted / TOKEN_TABLE, mmap_mode="r")

    def encode(self, rows: Indices) -> Floats:
        """Embeds tokens and their masks: (batch, 2, length) -> (batch, dim)."""
        tokens, mask = rows.swapaxes(0, 1).copy()
        vectors = self._token_table[tokens].astype(np.float32)
        return self._runtime.run({"vectors": vectors, "tokens": tokens, "mask": mask})[0]


class TextEncoder:
    def __init__(self, converted: Path) -> None:
        self._manifest = Manifest.load(converted)
        self._tower = _Tower(converted)
        self._queue = BatchQueue(self._tower)
        self._vocabulary = Vocabulary(converted)

    def encode(self, sentences: Sequence[str]) -> Floats:
        """Returns L2-normalised embeddings of shape (sentences, dim)."""
        batches = [sentences[first : first + _BATCH] for first in range(0, len(sentences), _BATCH)]
        return l2_normalise(np.concatenate([self._encode_batch(batch) for batch in batches]))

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
        rows = np.array([(each.ids, each.attention_mask) for each in encodings], np.int64)
        if len(rows) > 1:  # the queue would split it by timing, which changes the rounding
            return self._tower.encode(rows)
        return self._queue.submit(rows[0]).result()[None]  # batched with other threads' queries

    def _clean(self, sentence: str) -> str:
        text = " ".join(sentence.split())[: self._manifest.text_length * _MAX_CHARACTERS_PER_TOKEN]
        text = text.encode(errors="replace").decode()  # arguments may hold undecodable bytes
        return text.lower() if self._manifest.lower_case else text
