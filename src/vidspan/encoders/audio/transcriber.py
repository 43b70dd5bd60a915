"""Transcribes a video's speech with Whisper, which gets only what the voice detector passes."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from cachetools import LRUCache, cached

from vidspan.core.errors import VidspanError, reason
from vidspan.core.features import Line
from vidspan.core.progress import Report
from vidspan.core.spans import Floats
from vidspan.encoders.audio.voice import MAX_STEPS, RATE, STEP, amplified, utterances
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime.devices import find_gpu
from vidspan.encoders.runtime.pretrained import load_pretrained
from vidspan.media.audio import read_channels

_CHUNK_STEPS = 7500  # four minutes, which bounds the memory
_MARGIN_STEPS = 10  # round an utterance, for the soft sounds at its ends
_PACK_SECONDS, _GAP = 29.0, RATE  # of the clips in one window; samples of silence after each
_STRAY_STEPS = 5  # by which a line's times may reach into the next clip
_SECONDS = STEP / RATE  # of a step
# Whisper's own, from its paper. transformers measures compression on tokens, whose ratio is lower.
_THRESHOLDS = {
    "no_speech_threshold": 0.6,
    "logprob_threshold": -1.0,
    "compression_ratio_threshold": 1.35,
    "temperature": (0.0, 0.2, 0.4),
}
_LOOPING = 2.4  # the compression ratio of text that repeats itself
_TOKENS_PER_SECOND, _MAX_TOKENS = 30, 440  # scripts that are spelt in bytes need this many
_TELLS_LANGUAGE_STEPS = 5 * RATE // STEP  # less speech takes its channel's last language

_generator_lock = threading.Lock()  # all threads sample from torch's one random generator


class _Clip(NamedTuple):
    """An utterance with a margin."""

    start: float  # seconds into the video
    samples: Floats
    voiced: Floats  # the start of each step that has a voice, in seconds from `start`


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
        # transformers encodes the same audio again for its language, for silence and for a retry.
        encoder, recent = self._model.get_encoder(), LRUCache[bytes, Any](8)
        encoder.forward = cached(recent, _audio_key, threading.Lock())(encoder.forward)

    def transcribe(
        self, video: Path, duration: float, report: Report, start: float = 0.0
    ) -> list[Line]:
        """Returns the lines of each audio channel in turn, from `start` seconds on."""
        lines, packs = defaultdict[int, list[Line]](list), defaultdict[int, list[_Clip]](list)
        languages: dict[int, str | None] = {}

        def flush(channel: int) -> None:
            clips = packs.pop(channel)
            if sum(len(clip.voiced) for clip in clips) >= _TELLS_LANGUAGE_STEPS:
                languages[channel] = self._language(self._features(clips))
            lines[channel] += self._lines(clips, languages.get(channel))

        for channel, clip in _clips(video, start, duration, report):
            if packs[channel] and _starts([*packs[channel], clip])[-1] > _PACK_SECONDS:
                flush(channel)
            packs[channel].append(clip)
        for channel in list(packs):
            flush(channel)
        ordered = (line for channel in sorted(lines) for line in sorted(lines[channel]))
        return [Line(round(a, 3), round(min(b, duration), 3), text) for a, b, text in ordered]

    def _lines(self, clips: list[_Clip], language: str | None) -> list[Line]:
        """Transcribes clips in one window, as Whisper takes as long for 2 s as for 30.

        Where it runs two clips together or passes one over, they are transcribed alone.
        """
        starts, found, doubtful = _starts(clips), defaultdict[int, list[Line]](list), set[int]()
        for start, end, text in self._segments(self._features(clips), starts[-1], language):
            # Whisper's lines run on through pauses, so each is trimmed to its voiced part.
            parts = [
                clip.voiced[(clip.voiced + at >= start) & (clip.voiced + at < end)] + clip.start
                for clip, at in zip(clips, starts, strict=False)
            ]
            touched = {number for number, part in enumerate(parts) if len(part) > _STRAY_STEPS}
            doubtful |= touched if len(touched) > 1 else set()
            if len(part := parts[number := int(np.argmax(list(map(len, parts))))]):
                found[number].append(Line(float(part[0]), float(part[-1]) + _SECONDS, text))
        for number, clip in enumerate(clips if len(clips) > 1 else ()):
            if number in doubtful or not found[number]:
                found[number] = self._lines([clip], language)
        return [line for lines in found.values() for line in lines]

    def _features(self, clips: list[_Clip]) -> torch.Tensor:
        samples = np.concatenate([np.pad(clip.samples, (0, _GAP)) for clip in clips])
        inputs = self._processor(samples, sampling_rate=RATE, return_tensors="pt")
        return torch.as_tensor(inputs.input_features, device=self._device)

    def _language(self, features: torch.Tensor) -> str | None:
        if not getattr(self._model.generation_config, "is_multilingual", False):
            return None
        return str(self._processor.tokenizer.decode(self._model.detect_language(features)))

    def _segments(
        self, features: torch.Tensor, seconds: float, language: str | None
    ) -> Iterator[Line]:
        with _generator_lock, torch.inference_mode(), torch.random.fork_rng([]):
            torch.default_generator.manual_seed(0)  # a retry at a higher temperature samples
            output = self._model.generate(
                features,
                language=language,
                max_new_tokens=min(round(_TOKENS_PER_SECOND * seconds), _MAX_TOKENS),
                return_timestamps=True,
                return_segments=True,
                **_THRESHOLDS,
            )
        for segment in output["segments"][0]:
            text = self._processor.decode(segment["tokens"], skip_special_tokens=True).strip()
            is_looping = len(text.encode()) > _LOOPING * len(zlib.compress(text.encode()))
            if any(map(str.isalnum, text)) and not is_looping:
                yield Line(float(segment["start"]), float(segment["end"]), text)


def _audio_key(input_features: torch.Tensor, *_: object, **__: object) -> bytes:
    return input_features.cpu().numpy().tobytes()


def _starts(clips: list[_Clip]) -> list[float]:
    """The seconds at which each clip starts in a window, and at which the last one ends."""
    return list(accumulate(((len(clip.samples) + _GAP) / RATE for clip in clips), initial=0.0))


def _clips(
    video: Path, start: float, duration: float, report: Report
) -> Iterator[tuple[int, _Clip]]:
    """Yields each utterance, with its channel."""
    offset, carried = 0, None
    done = defaultdict[int, int](lambda: int(start / _SECONDS))  # steps, of each channel
    for chunk in read_channels(video, RATE, _CHUNK_STEPS * _SECONDS, duration):
        channels = chunk if carried is None else np.hstack([carried, chunk])
        # An utterance that starts after the cut may go on in the next chunk, so it waits.
        length = channels.shape[1] // STEP
        cut = length if (offset + length + 2) * _SECONDS >= duration else length - MAX_STEPS
        firsts = [max(done[channel] - offset, 0) for channel in range(len(channels))]
        louder = amplified(channels)
        for channel, steps in utterances(louder, firsts):
            if steps[0] < cut:
                first, stop = max(int(steps[0]) - _MARGIN_STEPS, 0), steps[-1] + _MARGIN_STEPS
                samples = louder[channel, first * STEP : stop * STEP].copy()
                yield (
                    channel,
                    _Clip((offset + first) * _SECONDS, samples, (steps - first) * _SECONDS),
                )
                done[channel] = offset + int(steps[-1]) + 1
        carried, offset = channels[:, cut * STEP :], offset + cut
        report(offset * _SECONDS)
