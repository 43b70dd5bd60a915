"""A model for raw video that a release stored must answer as it did. Never alter a sample."""

import json
from pathlib import Path

import numpy as np
import pytest

from vidspan.core.features import FrameChange, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.models.checkpoints.checkpoint import load_checkpoint
from vidspan.models.loading import load_grounder

SAMPLE = Path(__file__).parent / "samples" / "cues-v1"


def waves(times, speed):
    """Features that follow from a formula, as random numbers may change with NumPy."""
    return l2_normalise(0.5 + np.sin(np.outer(times, speed * np.arange(1, 9))))


def answer(grounder):
    edges, steps = np.append(0.0, np.cumsum(np.resize([1.0, 2.5, 7.0], 90))), np.arange(1, 1260) / 4
    times, change = edges[:-1] + 0.5, np.where(np.isin(steps, edges[::5]), 0.3, 0.01)
    parts = waves(times, 0.02), times, edges, FrameChange(steps, change, change)
    video, sentences = VideoFeatures(*parts, audio=waves(times, 0.3)), waves(np.arange(1, 7), 1.1)
    found = grounder.ground(video, QueryFeatures(sentences[0], sentences[1:]), 2)
    return vars(found)


@pytest.mark.parametrize("load", [load_checkpoint, load_grounder])
def test_version_1_predicts_as_it_did(load):
    now, then = answer(load(SAMPLE)), json.loads((SAMPLE / "answer.json").read_text())
    for name, values in then.items():
        np.testing.assert_allclose(now[name], values, atol=2e-3)
