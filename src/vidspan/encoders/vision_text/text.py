"""The text half of a CLIP-like model."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidspan.core.errors import excerpt, warn
from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.encoders.runtime.manifest import TEXT_TOWER, TEXT_WEIGHTS, TOKEN_TABLE, Manifest
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime, TextRuntime, import_openvino
from vidspan.encoders.runtime.quantisation import compress_weights
from vidspan.encoders.vision_text.vocabulary import Vocabulary

_BATCH = 16
# With VNNI, activations are quantised too, with a scale for so many channels.
_INT8 = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": "128", "ENABLE_MMAP": "YES"}
_MAX_CHARACTERS_PER_TOKEN = 100  # bounds the tokenizer's work on an absurdly long query

_Inputs = dict[str, NDArray[Any]]


class TextEncoder:
    def __init__(self, converted: Path, quantised: Path | None = None) -> None:
        """With a `quantised` folder it runs in int8, and otherwise in float32."""
        with ThreadPoolExecutor(1) as thread:  # the runtime loads without the GIL
            tokens = thread.submit(_Tokens, converted)
            self._runtime = (
                Float32Runtime(quantised / TEXT_TOWER, is_small=True, settings=_INT8)
                if quantised
                else TextRuntime(converted / TEXT_TOWER, converted / TEXT_WEIGHTS)
            )
        self._tokens = tokens.result()

    def encode(self, sentences: Sequence[str]) -> Floats:
        """Returns L2-normalised embeddings of shape (sentences, dim)."""
        embeddings = [self._runtime.run(inputs)[0] for inputs in self._tokens.of(sentences)]
        return l2_normalise(np.concatenate(embeddings))


def quantise_text(source: Path, target: Path) -> None:
    """Reads the text tower in one folder, and saves its int8 form in another."""
    openvino = import_openvino()
    graph = openvino.Core().read_model(source / TEXT_TOWER)
    for parameter in graph.get_parameters():
        if (file := source / TEXT_WEIGHTS / parameter.output(0).any_name).exists():
            openvino.utils.replace_node(parameter, openvino.opset13.constant(np.load(file)))
            graph.remove_parameter(parameter)
    graph.validate_nodes_and_infer_types()
    compress_weights(graph)
    openvino.save_model(graph, target / TEXT_TOWER, compress_to_fp16=False)


class _Tokens:
    def __init__(self, converted: Path) -> None:
        self._manifest, self._vocabulary = Manifest.load(converted), Vocabulary(converted)
        self._table = np.load(converted / TOKEN_TABLE, mmap_mode="r")

    def of(self, sentences: Sequence[str]) -> Iterator[_Inputs]:
        """Yields the tower's inputs for each sentence, as a batch of one."""
        for first in range(0, len(sentences), _BATCH):
            for encoding in self._tokenise(sentences[first : first + _BATCH]):
                tokens, mask = np.array([[encoding.ids], [encoding.attention_mask]], np.int64)
                vectors = self._table[tokens].astype(np.float32)
                yield {"vectors": vectors, "tokens": tokens, "mask": mask}

    def _tokenise(self, sentences: Sequence[str]) -> list[Any]:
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
        return list(encodings)

    def _clean(self, sentence: str) -> str:
        text = " ".join(sentence.split())[: self._manifest.text_length * _MAX_CHARACTERS_PER_TOKEN]
        text = text.encode(errors="replace").decode()  # arguments may hold undecodable bytes
        return text.lower() if self._manifest.lower_case else text
