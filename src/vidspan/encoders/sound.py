"""A video's sound to a row of numbers for each second, by a transformers audio model."""

import math
from pathlib import Path

import numpy as np
import torch
import transformers

from vidspan.core.errors import VidspanError, reason
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.encoders.devices import find_gpu
from vidspan.encoders.source import Source
from vidspan.encoders.towers import load_pretrained
from vidspan.media.sound import read_sound

_CHUNK_SECONDS = 30  # what Whisper takes at once
_SILENCE = 1e-4  # of full scale


class SoundEncoder:
    """Rows are differences from silence, so a video without sound is all zeros."""

    def __init__(self, source: Source) -> None:
        folder, self._device = source.fetch(), find_gpu() or "cpu"
        try:
            self._prepare = transformers.AutoFeatureExtractor.from_pretrained(folder)
            self._rate: int = self._prepare.sampling_rate
            model = load_pretrained(folder, optional="masked_spec_embed")
            self._model = model.get_encoder() if model.config.is_encoder_decoder else model
            self._model.to(self._device)
            # These give a state for each instant. Any other hears a second at a time.
            has_strides = hasattr(model.config, "conv_stride")
            self._seconds = _CHUNK_SECONDS if has_strides or model.config.is_encoder_decoder else 1
            self._silence = self._rows(np.zeros(self._rate * self._seconds, np.float32))
        except Exception as error:  # transformers raises nothing narrower
            raise VidspanError(
                f"The sound encoder {source} cannot be used ({reason(error)}). "
                "Give a transformers audio model, such as openai/whisper-tiny."
            ) from error

    def encode(self, video: Path, duration: float, report: Report) -> Floats:
        """(seconds, width), with rows of roughly unit length."""
        rows, length = [], np.linalg.norm(self._silence, axis=1).mean()
        for count, chunk in enumerate(read_sound(video, self._rate, self._seconds, duration), 1):
            is_heard = np.abs(chunk).reshape(self._seconds, -1).max(axis=1) > _SILENCE
            states = self._rows(chunk) if is_heard.any() else self._silence
            rows.append((states - self._silence) * is_heard[:, None])
            report(count * self._seconds)
        scaled: Floats = np.concatenate(rows)[: math.ceil(duration)] / max(length, 1e-6)
        return scaled

    def _rows(self, samples: Floats) -> Floats:
        inputs = self._prepare(samples, sampling_rate=self._rate, return_tensors="pt")
        with torch.inference_mode():
            if hasattr(self._model, "get_audio_features"):  # CLAP
                output = self._model.get_audio_features(**inputs.to(self._device)).pooler_output
                states = output.reshape(1, -1)
            else:
                states = self._model(**inputs.to(self._device)).last_hidden_state[0]
        return torch.nn.functional.adaptive_avg_pool1d(states.T, self._seconds).T.cpu().numpy()
