"""Counts the lines that transcription invents and the speech that it finds, and times it.

    pip install piper-tts
    python -m benchmarks.accuracy.speech ESC10_FOLDER invented|noisy|hour
        [--folds 12345] [--every N]

The speech is generated, by three of Piper's voices.
"""

import argparse
import difflib
import re
import tempfile
import time
import wave
from collections import Counter
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from benchmarks.common.sounds import RATE, esc10, read_samples, write_with_sound
from vidspan.encoders.audio.transcriber import Transcriber
from vidspan.encoders.model_ref import DEFAULT_TRANSCRIBER, resolve

_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
_SENTENCES = (
    "The budget for next year is much smaller than we expected.",
    "Please close the gate behind you.",
    "We found the broken pipe under the kitchen floor.",
    "Nobody told me that the meeting had moved.",
    "The second train leaves before the first one arrives.",
    "Turn left at the old church.",
    "Come here!",
)


def spoken(folder: Path) -> list[tuple[str, np.ndarray]]:
    from piper import PiperVoice

    clips = []
    for name in _VOICES:
        file = f"en/{name.replace('-', '/')}/{name}.onnx"
        paths = (hf_hub_download("rhasspy/piper-voices", file + end) for end in ("", ".json"))
        voice = PiperVoice.load(*paths)
        for sentence in _SENTENCES:
            with wave.open(str(folder / "speech.wav"), "wb") as out:
                voice.synthesize_wav(sentence, out)
            samples = read_samples(folder / "speech.wav")
            loud = np.flatnonzero(np.abs(samples) > 0.02)
            clips.append((sentence, 0.05 * samples[loud[0] : loud[-1]] / samples.std()))
    return clips


def is_found(lines: list, sentence: str, start: float, end: float) -> bool:
    """Whether the lines at that time have 70% of its words, and an IoU of 0.5 with it."""
    if not (lines := [line for line in lines if line.start < end and line.end > start]):
        return False
    said, heard = (re.findall(r"\w+", t.lower()) for t in (sentence, str([x.text for x in lines])))
    shared = sum(b.size for b in difflib.SequenceMatcher(None, said, heard).get_matching_blocks())
    low, inner_low, inner_high, high = sorted([start, end, lines[0].start, lines[-1].end])
    return shared >= 0.7 * len(said) and inner_high - inner_low >= 0.5 * (high - low)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("esc10", type=Path)
    parser.add_argument("test", choices=["invented", "noisy", "hour"])
    parser.add_argument("--folds", default="12345")
    parser.add_argument("--every", type=int, default=1, help="use only every nth sound")
    arguments = parser.parse_args()
    sounds = esc10(arguments.esc10, arguments.folds)[:: arguments.every]
    transcriber = Transcriber(resolve(DEFAULT_TRANSCRIBER))
    with tempfile.TemporaryDirectory() as folder:

        def transcribed(samples: np.ndarray) -> tuple[list, float]:
            duration = write_with_sound(video := Path(folder, "video.mp4"), samples)
            began = time.perf_counter()
            lines = transcriber.transcribe(video, duration, lambda seconds: None).lines
            return lines, time.perf_counter() - began

        if arguments.test == "invented":
            invented = [(k, lines) for k, sound in sounds if (lines := transcribed(sound)[0])]
            print(*(f"{kind}: {lines[0].text[:60]!r}" for kind, lines in invented), sep="\n")
            print(f"No line from {len(sounds) - len(invented)} of {len(sounds)} sounds")
        elif arguments.test == "noisy":
            clips, found = spoken(Path(folder)), Counter()
            for number, (_, sound) in enumerate(sounds):
                sentence, speech = clips[number % len(clips)]
                for decibels in (10, 0):
                    mix = np.resize(sound, 8 * RATE) * 0.05 / sound.std() / 10 ** (decibels / 20)
                    mix[2 * RATE : 2 * RATE + len(speech)] += speech
                    lines, _ = transcribed(mix)
                    found[decibels] += is_found(lines, sentence, 2, 2 + len(speech) / RATE)
            print(f"Of {len(sounds)} sentences, found at each SNR in dB: {dict(found)}")
        else:  # room tone, with a sentence every three minutes
            clips, starts = spoken(Path(folder))[:20], range(90, 3600, 180)
            mix = np.random.default_rng(0).standard_normal(3600 * RATE, np.float32) * 0.003
            for start, (_, speech) in zip(starts, clips, strict=True):
                mix[start * RATE : start * RATE + len(speech)] += speech
            lines, seconds = transcribed(mix)
            pairs = zip(starts, clips, strict=True)
            found = sum(is_found(lines, text, t, t + len(s) / RATE) for t, (text, s) in pairs)
            print(f"{seconds:.1f} s; {found} of {len(clips)} sentences found, {len(lines)} lines")


if __name__ == "__main__":
    main()
