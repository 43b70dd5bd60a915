"""Detects voices with Silero's model, and picks the channel that has each utterance best."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats
from vidspan.encoders.runtime.openvino_runtime import Float32Runtime

RATE, STEP = 16_000, 512  # samples a second, and samples to each of the model's probabilities
MAX_STEPS = 28 * RATE // STEP  # of an utterance: with a margin, it fits Whisper's 30 s
_CONTEXT, _BLOCK = 64, 1024  # samples before each step that the model sees; steps in a call
_STARTS, _CONTINUES = 0.5, 0.35  # Silero's thresholds
# An utterance needs this many steps above one of these probabilities. Barks and sneezes pass
# Silero's thresholds, but briefly and without its certainty.
_EVIDENCE = ((0.97, 4), (0.7, 30))
_MIN_STEPS = 8  # a quarter of a second
_MAX_PAUSE_STEPS = 2 * RATE // STEP  # within an utterance
_SAME_VOICE = 0.6  # the correlation of loudness between two microphones that hear one speaker
_QUIET, _MAX_GAIN = 0.1, 30.0  # a channel that peaks lower is amplified, by 30 dB at most


class Utterance(NamedTuple):
    channel: int
    steps: NDArray[np.intp]  # those that have a voice, in order


def amplified(channels: Floats) -> Floats:
    """Raises quiet channels, as cameras record with much headroom."""
    peaks = np.abs(channels).max(axis=1, keepdims=True).clip(_QUIET / _MAX_GAIN, _QUIET)
    louder: Floats = channels * (_QUIET / peaks)
    return louder


def utterances(channels: Floats, firsts: list[int]) -> list[Utterance]:
    """Finds the speech in (channels, samples), from each channel's step in `firsts`.

    What several microphones picked up is returned once, from the loudest.
    """
    steps = np.pad(channels, ((0, 0), (0, -channels.shape[1] % STEP)))
    steps = steps.reshape(len(channels), -1, STEP)
    loudness = np.diff(steps).std(axis=2)  # the difference leaves out wind and hum
    found = [
        Utterance(channel, part)
        for channel, first in enumerate(firsts)
        if steps[channel].any()
        for part in _speech(_probabilities(steps[channel]), first)
    ]
    kept: list[Utterance] = []
    for channel, voiced in sorted(found, key=lambda u: -loudness[u.channel, u.steps].sum()):
        new = voiced
        for other in kept:
            shared = np.intersect1d(voiced, other.steps)
            if _is_same_voice(loudness[channel, shared], loudness[other.channel, shared]):
                new = np.setdiff1d(new, np.arange(other.steps[0], other.steps[-1] + 1))
        kept += [Utterance(channel, part) for part in _grouped(new)]
    return sorted(kept, key=lambda utterance: (utterance.channel, utterance.steps[0]))


def _probabilities(steps: Floats) -> Floats:
    """(steps, STEP) -> (steps,)"""
    inputs = np.hstack([np.pad(steps[:-1, -_CONTEXT:], ((1, 0), (0, 0))), steps])
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    blocks = []
    for first in range(0, len(inputs), _BLOCK):
        block = inputs[first : first + _BLOCK].astype(np.float32)
        values, hidden, cell = _model().run({"input": block, "h": hidden, "c": cell})
        blocks.append(values.ravel())
    return np.concatenate(blocks)


def _speech(probabilities: Floats, first: int) -> list[NDArray[np.intp]]:
    steps = first + np.flatnonzero(probabilities[first:] > _CONTINUES)
    runs = np.split(steps, np.flatnonzero(np.diff(steps) > _MIN_STEPS // 2) + 1)
    voiced = [r for r in runs if len(r) >= _MIN_STEPS and probabilities[r].max() > _STARTS]
    return [
        group
        for group in _grouped(np.concatenate([steps[:0], *voiced]))
        if any((probabilities[group] > level).sum() >= count for level, count in _EVIDENCE)
    ]


def _grouped(steps: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Cuts at long pauses, and long speech at the longest pause near its limit."""
    groups = []
    for rest in np.split(steps, np.flatnonzero(np.diff(steps) > _MAX_PAUSE_STEPS) + 1):
        while len(rest) >= _MIN_STEPS:
            count = fitting = int(np.searchsorted(rest, rest[0] + MAX_STEPS))
            if fitting < len(rest):
                count -= int(np.diff(rest[fitting // 2 : fitting + 1])[::-1].argmax())
            groups.append(rest[:count])
            rest = rest[count:]
    return groups


def _is_same_voice(one: Floats, other: Floats) -> bool:
    if len(one) < _MIN_STEPS or not (one.std() and other.std()):
        return False
    return bool(np.corrcoef(one, other)[0, 1] > _SAME_VOICE)


@cache
def _model() -> Float32Runtime:
    # The package is not imported, as that would leave PyTorch with one thread.
    graph = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return Float32Runtime(Path(str(graph)))
