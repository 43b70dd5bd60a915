"""What a release stored must open in every later one. Add samples here; never alter one."""

from pathlib import Path

import pytest

from vidspan.core.features import FeatureSpec
from vidspan.library import feature_file
from vidspan.library.store import FeatureStore

SAMPLES = Path(__file__).parent / "samples"
SPEC = FeatureSpec("colours", "1", "test")


def test_version_1_opens():
    features = feature_file.read(SAMPLES / "picture-v1.safetensors", SPEC)
    assert features.edges.tolist() == [0, 10, 16.3, 25, 31]
    assert features.times.tolist() == pytest.approx([0.4, 10.4, 16.7, 25.4], abs=0.11)
    assert features.embeddings[:, :5].argmax(axis=1).tolist() == [4, 0, 1, 2]
    assert features.change.times[features.change.cut_strength() > 0].tolist() == [10, 16.3, 25]


def test_version_1_is_looked_for_where_it_was_put():
    file = FeatureStore(Path("home"))._file("abcd", SPEC)
    assert file.as_posix() == "home/videos/ab/abcd/picture-6d96dae363972ab2.safetensors"
