"""Transcribes a video's speech with faster-whisper, which gets only what has a voice."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel

from vidspan.core.device import requested_device
from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.features import Line
from vidspan.core.machine import usable_cores
from vidspan.core.progress import SILENT, Report
from vidspan.encoders.audio.clips import Clip, clips_in
from vidspan.encoders.audio.voice import RATE, STEP
from vidspan.encoders.model_ref import ModelRef
from vidspan.encoders.runtime import cache

_CONVERTER = "vidspan.encoders.audio.conversion"
_BATCH_SECONDS = 120  # of one channel's speech, which bounds the memory
_LOOPING = 2.4  # the compression ratio of text that repeats itself, from Whisper's paper
_SETTINGS = {
    "beam_size": 1,
    "best_of": 1,
    "temperature": (0.0, 0.2, 0.4),
    "prompt_reset_on_temperature": 0.1,  # so that a doubtful window's text does not lead the next
    "word_timestamps": True,
    # Each window's own language is detected. Naming one only spares a first pass to find it.
    "language": "en",
}


class Speech(NamedTuple):
    lines: list[Line]
    words: list[Line]  # those of the lines, in the same order


class Transcriber:
    def __init__(self, model_ref: ModelRef) -> None:
        def convert(original: Path, target: Path) -> None:
            if cause := cache.run_converter(_CONVERTER, original, target):
                raise VidspanError(
                    f"The transcriber {model_ref} cannot be loaded ({cause}). "
                    "Give a Whisper model, such as openai/whisper-base."
                )

        folder = cache.converted(model_ref, SILENT, convert, kind="transcriber")
        try:
            self._model = _on_a_gpu(folder) or _load(folder, "cpu")
        except Exception as error:  # tokenizers raises nothing narrower
            raise VidspanError(cache.cannot_load(folder, error)) from error

    def transcribe(
        self, video: Path, duration: float, report: Report, start: float = 0.0
    ) -> Speech:
        """Returns the speech of each audio channel in turn, from `start` seconds on."""
        waiting = defaultdict[int, list[Clip]](list)
        heard = defaultdict[int, list[list[Line]]](list)  # the words of each line
        for channel, clip in clips_in(video, start, duration, report):
            if sum(len(one.samples) for one in waiting[channel]) > _BATCH_SECONDS * RATE:
                heard[channel] += self._lines(waiting.pop(channel), duration)
            waiting[channel].append(clip)
        for channel, clips in waiting.items():
            heard[channel] += self._lines(clips, duration)
        lines = [words for channel in sorted(heard) for words in heard[channel]]
        return Speech(
            lines=[Line(words[0].start, words[-1].end, _text(words)) for words in lines],
            words=[word for words in lines for word in words],
        )

    def _lines(self, clips: list[Clip], duration: float) -> Iterator[list[Line]]:
        """Transcribes clips end to end, as Whisper takes as long for 2 s as for 30."""
        edges = np.cumsum([0, *(len(clip.samples) / RATE for clip in clips)])

        def clip_of(word: Any) -> int:
            return int(np.searchsorted(edges[1:-1], (word.start + word.end) / 2))

        def timed(word: Any, number: int) -> Line:
            """Whisper's words run on through pauses, so each is trimmed to its voiced part."""
            clip, (start, end) = clips[number], np.subtract([word.start, word.end], edges[number])
            first, stop = np.searchsorted(clip.voiced, [start, end])
            first = min(first, len(clip.voiced) - 1)
            start, end = clip.start + clip.voiced[[first, max(first, stop - 1)]]
            return Line(
                round(float(start), 3), round(min(float(end) + STEP / RATE, duration), 3), word.word
            )

        samples = np.concatenate([clip.samples for clip in clips])
        is_multilingual = self._model.model.is_multilingual
        segments, _ = self._model.transcribe(samples, multilingual=is_multilingual, **_SETTINGS)
        for segment in segments:
            text = segment.text.encode()
            if len(text) > _LOOPING * len(zlib.compress(text)):
                continue
            for number, words in groupby(segment.words, clip_of):
                line = [timed(word, number) for word in words]
                if any(map(str.isalnum, _text(line))):
                    yield line


def _text(words: list[Line]) -> str:
    """Each word begins with its space, if its script has spaces."""
    return "".join(word.text for word in words).strip()


def _load(folder: Path, device: str) -> Any:
    ctranslate2.set_random_seed(0)  # a retry at a higher temperature samples
    settings = {"compute_type": "auto", "cpu_threads": usable_cores()}
    # Loading sets OpenMP's thread count for the calling thread, which PyTorch would then use too.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(WhisperModel, str(folder), device, **settings).result()


def _on_a_gpu(folder: Path) -> Any:
    if requested_device() not in ("auto", "cuda") or not ctranslate2.get_cuda_device_count():
        return None
    try:
        model = _load(folder, "cuda")
        list(model.transcribe(np.zeros(RATE, np.float32), language="en")[0])  # loads cuBLAS
    except (RuntimeError, ValueError) as error:
        warn(f"Whisper cannot use the GPU ({reason(error)}). The CPU is used instead.")
        return None
    return model
