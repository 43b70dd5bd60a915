"""What a release stored must open in every later one. Add samples here; never alter one."""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

from vidspan.core.features import FeatureSpec
from vidspan.encoders.source import Source
from vidspan.library import array_file, drives, feature_file
from vidspan.library.fingerprint import State
from vidspan.library.listening import sound_of, transcript_of
from vidspan.library.store import FeatureStore, _name

SAMPLES = Path(__file__).parent / "samples"
SPEC = FeatureSpec("colours", "1", "test")


def test_version_1_opens():
    features = feature_file.features_in(array_file.read(SAMPLES / "picture-v1.safetensors", SPEC))
    assert features.edges.tolist() == [0, 10, 16.3, 25, 31]
    assert features.times.tolist() == pytest.approx([0.4, 10.4, 16.7, 25.4], abs=0.11)
    assert features.embeddings[:, :5].argmax(axis=1).tolist() == [4, 0, 1, 2]
    assert features.change.times[features.change.cut_strength > 0].tolist() == [10, 16.3, 25]


def test_version_1_is_looked_for_where_it_was_put():
    file = FeatureStore(Path("home")).file_of("abcd", _name("picture", SPEC))
    assert file.as_posix() == "home/videos/ab/abcd/picture-6d96dae363972ab2.safetensors"


def test_arrays_are_stored_as_they_read_however_they_lie_in_memory(write):
    rows = np.arange(12.0).reshape(3, 4)
    arrays = {"transposed": rows.T, "strided": rows[::2, 1], "one": np.array(3.0)}
    stored = array_file.read(write(array_file.Contents(arrays, SPEC).serialise()))
    np.testing.assert_equal(stored.arrays, arrays)


def test_sound_and_speech_of_version_1_are_found_and_open(home, write):
    video, store = write(b"stands for a video", "a.mp4"), FeatureStore(home)
    digest = hashlib.sha256(video.read_bytes()).hexdigest()
    folder = home / "videos" / digest[:2] / digest
    folder.mkdir(parents=True)
    for name, spec in (("sound", "119b6a39c24cfd6f"), ("speech", "6f95dfd5990d4877")):
        shutil.copy(SAMPLES / f"{name}-v1.safetensors", folder / f"{name}-{spec}.safetensors")
    ears = Source("ears", "1")
    assert sound_of(video, 2, ears, store).arrays["rows"].tolist() == [[0, 0, 0], [0.5, -1, 2]]
    assert transcript_of(video, 2, ears, store) == [(0.5, 1.75, "Grüße aus Köln")]


@pytest.mark.usefixtures("colour_encoder", "meanings")
def test_a_library_of_version_1_opens_whole(home, library, monkeypatch):
    shutil.copytree(SAMPLES / "library-v1", home, dirs_exist_ok=True)
    monkeypatch.setattr(State, "holds_for", lambda *_: True)  # its videos are not here
    monkeypatch.setattr(drives, "is_gone", lambda path: False)
    listed = [(video.path, video.status, video.duration, video.lines) for video in library.videos()]
    assert listed == [("/footage/bad.mp4", "skipped", 0, 0), ("/footage/film.mp4", "ready", 24, 1)]
    seen, said = library.search("red")[0], library.search("grüsse", match="said")[0]
    assert (seen.start, seen.end, said.start, said.said) == (10, 16, 11, "Grüße aus Köln")
    assert said.matched[0] == "words"
