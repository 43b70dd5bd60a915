"""Embeds sounds and their descriptions in one space, with CLAP."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers

from vidspan.core.errors import ModelUnavailableError, reason
from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.pretrained import load_pretrained, load_tokenizer

_MAX_TOKENS = 77  # of the captions that it was trained on


class ClapEncoder:
    """Embeddings are L2-normalised."""

    def __init__(self, model_ref: ModelRef) -> None:
        self._device = find_gpu() or "cpu"
        try:
            folder = model_ref.fetch()
            self._extractor = transformers.ClapFeatureExtractor.from_pretrained(folder)
            self._model = load_pretrained(folder).to(self._device)
            self._tokenizer = load_tokenizer(folder)
        except Exception as error:  # transformers raises nothing narrower
            raise ModelUnavailableError(
                f"Sounds are searched with {model_ref}, which is unavailable "
                f"({reason(error.__cause__ or error)}). Check the network and the free disk space."
            ) from error

    def encode_sounds(self, clips: Sequence[Floats], rate: int) -> Floats:
        """Embeds mono clips of under 10 s as (clips, dim)."""
        inputs = self._extractor(list(clips), sampling_rate=rate, return_tensors="pt")
        inputs["is_longer"][:] = False  # the extractor marks one at random, as training needs
        with torch.inference_mode():
            output = self._model.get_audio_features(**inputs.to(self._device))
        return l2_normalise(output.pooler_output.cpu().numpy())

    def encode_text(self, text: str) -> Floats:
        valid = text.encode(errors="replace").decode()
        ids = self._tokenizer(valid, truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        with torch.inference_mode():
            output = self._model.get_text_features(torch.tensor([ids], device=self._device))
        return np.asarray(l2_normalise(output.pooler_output.cpu().numpy())[0])
