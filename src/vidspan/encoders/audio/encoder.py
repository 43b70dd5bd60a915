"""Per-second audio embeddings from a transformers audio model."""

import math
from pathlib import Path

import numpy as np
import torch
import transformers

from vidspan.core.errors import VidspanError, reason
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.pretrained import load_pretrained
from vidspan.media.audio import read_audio

_CHUNK_SECONDS = 30  # what Whisper takes at once
_SILENCE = 1e-4  # of full scale


class AudioEncoder:
    """Embeds audio relative to silence, so a video without audio is all zeros."""

    def __init__(self, model_ref: ModelRef) -> None:
        folder, self._device = model_ref.fetch(), find_gpu() or "cpu"
        try:
            self._extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
            self._rate: int = self._extractor.sampling_rate
            model = load_pretrained(folder, optional="masked_spec_embed")
            self._model = model.get_encoder() if model.config.is_encoder_decoder else model
            self._model.to(self._device)
            # These output a state per time step. Other models get one second at a time.
            has_strides = hasattr(model.config, "conv_stride")
            self._seconds = _CHUNK_SECONDS if has_strides or model.config.is_encoder_decoder else 1
            self._silence = self._embed(np.zeros(self._rate * self._seconds, np.float32))
        except Exception as error:  # transformers raises nothing narrower
            raise VidspanError(
                f"The audio encoder {model_ref} cannot be used ({reason(error)}). "
                "Give a transformers audio model, such as openai/whisper-tiny."
            ) from error

    def encode(self, video: Path, duration: float, report: Report) -> Floats:
        """Returns (seconds, dim), with rows of roughly unit norm."""
        rows, norm = [], np.linalg.norm(self._silence, axis=1).mean()
        for count, chunk in enumerate(read_audio(video, self._rate, self._seconds, duration), 1):
            is_audible = np.abs(chunk).reshape(self._seconds, -1).max(axis=1) > _SILENCE
            states = self._embed(chunk) if is_audible.any() else self._silence
            rows.append((states - self._silence) * is_audible[:, None])
            report(count * self._seconds)
        scaled: Floats = np.concatenate(rows)[: math.ceil(duration)] / max(norm, 1e-6)
        return scaled

    def _embed(self, samples: Floats) -> Floats:
        inputs = self._extractor(samples, sampling_rate=self._rate, return_tensors="pt")
        with torch.inference_mode():
            if hasattr(self._model, "get_audio_features"):  # CLAP
                output = self._model.get_audio_features(**inputs.to(self._device)).pooler_output
                states = output.reshape(1, -1)
            else:
                states = self._model(**inputs.to(self._device)).last_hidden_state[0]
        return torch.nn.functional.adaptive_avg_pool1d(states.T, self._seconds).T.cpu().numpy()
