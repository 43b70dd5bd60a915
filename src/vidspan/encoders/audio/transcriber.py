"""Transcribing a video's speech with Whisper."""

from pathlib import Path

import numpy as np
import torch
import transformers

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import Line
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.pretrained import load_pretrained
from vidspan.media.audio import read_audio

_CHUNK_SECONDS = 300  # bounds the memory; within a chunk, Whisper resumes where a line ended
_AUDIBLE = 0.003  # of full scale; Whisper invents words for silence


class Transcriber:
    def __init__(self, model_ref: ModelRef) -> None:
        folder, self._device = model_ref.fetch(), find_gpu() or "cpu"
        try:
            self._processor = transformers.WhisperProcessor.from_pretrained(folder)
            whisper = transformers.WhisperForConditionalGeneration
            self._model = load_pretrained(folder, model_class=whisper).to(self._device)
        except Exception as error:  # transformers raises nothing narrower
            raise VidspanError(
                f"The transcriber {model_ref} cannot be loaded ({reason(error)}). "
                "Give a Whisper model, such as openai/whisper-base."
            ) from error
        self._rate: int = self._processor.feature_extractor.sampling_rate

    def transcribe(self, video: Path, duration: float, report: Report) -> list[Line]:
        lines = []
        for count, chunk in enumerate(read_audio(video, self._rate, _CHUNK_SECONDS, duration)):
            offset = count * _CHUNK_SECONDS
            lines += [Line(offset + a, offset + b, text) for a, b, text in self._lines(chunk)]
            report(offset + _CHUNK_SECONDS)
        return lines

    def _lines(self, samples: Floats) -> list[Line]:
        audible = np.flatnonzero(np.abs(samples) > _AUDIBLE)
        if not len(audible):
            return []
        length = max(int(audible[-1]) + self._rate, self._processor.feature_extractor.n_samples)
        inputs = self._processor(
            samples[:length],
            sampling_rate=self._rate,
            truncation=False,
            padding="longest",
            return_attention_mask=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            output = self._model.generate(
                **inputs.to(self._device), return_timestamps=True, return_segments=True
            )
        lines = []
        for segment in output["segments"][0]:
            text = self._processor.decode(segment["tokens"], skip_special_tokens=True).strip()
            # Whisper's lines run on through pauses, so each is trimmed to its audible part.
            ends = [float(segment[side]) * self._rate for side in ("start", "end")]
            within = audible[slice(*np.searchsorted(audible, ends))] / self._rate
            if text and len(within) > 1:
                lines.append(Line(float(within[0]), float(within[-1]), text))
        return lines
