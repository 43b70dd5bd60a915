"""What a release stored must open in every later one. Add samples here; never alter one."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from vidspan.core.features import FeatureSpec
from vidspan.core.files import FileState
from vidspan.core.progress import SILENT
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.library.files import drives
from vidspan.library.store import stream_file
from vidspan.library.store.feature_store import FeatureStore
from vidspan.library.store.video_folder import VideoFolder
from vidspan.streams.audio.stream import AudioStream
from vidspan.streams.frames.stream import FrameStream, unpack_frames
from vidspan.streams.lines import unpack_lines
from vidspan.streams.spec import IndexOptions, StreamData
from vidspan.streams.speech.transcript import stored_transcript

SAMPLES = Path(__file__).parent / "samples"
SPEC = FeatureSpec("colours", "1", "test")


def test_version_1_opens():
    features = unpack_frames(stream_file.read(SAMPLES / "picture-v1.safetensors", SPEC))
    assert features.edges.tolist() == [0, 10, 16.3, 25, 31]
    assert features.times.tolist() == pytest.approx([0.4, 10.4, 16.7, 25.4], abs=0.11)
    assert features.embeddings[:, :5].argmax(axis=1).tolist() == [4, 0, 1, 2]
    assert features.change.times[features.change.cut_strength > 0].tolist() == [10, 16.3, 25]


def test_version_1_is_looked_for_where_it_was_put(monkeypatch, home):
    monkeypatch.setattr(FrameStream, "version", SPEC)
    file = FeatureStore(home).file_of("abcd", FrameStream(IndexOptions(Encoders.named())).file_name)
    assert file == home / "videos/ab/abcd/picture-6d96dae363972ab2.safetensors"


def test_arrays_are_stored_correctly_whatever_their_strides(tmp_path):
    rows = np.arange(12.0).reshape(3, 4)
    arrays = {"transposed": rows.T, "strided": rows[::2, 1], "one": np.array(3.0)}
    stream_file.write(tmp_path / "file", StreamData(arrays, SPEC))
    stored = stream_file.read(tmp_path / "file")
    np.testing.assert_equal(stored.arrays, arrays)


def test_audio_and_speech_of_version_1_are_found_and_open(home, write):
    video, store = write(b"stands for a video", "a.mp4"), FeatureStore(home)
    digest = hashlib.sha256(video.read_bytes()).hexdigest()
    folder = home / "videos" / digest[:2] / digest
    folder.mkdir(parents=True)
    for name, spec in (("sound", "119b6a39c24cfd6f"), ("speech", "6f95dfd5990d4877")):
        shutil.copy(SAMPLES / f"{name}-v1.safetensors", folder / f"{name}-{spec}.safetensors")
    model = ModelRef("ears", "1")
    options, stored = (
        IndexOptions(Encoders(model, model), None, model),
        VideoFolder(store, video, SILENT),
    )
    assert stored.load(AudioStream(options)).arrays["rows"].tolist() == [[0, 0, 0], [0.5, -1, 2]]
    assert unpack_lines(stored_transcript(stored)) == [(0.5, 1.75, "Grüße aus Köln")]


@pytest.mark.usefixtures("colour_encoder", "meanings")
@pytest.mark.parametrize("is_read_only", [False, True])
def test_a_library_of_version_1_opens_whole(home, library, monkeypatch, is_read_only):
    catalogue, connect = home / "catalogue.sqlite", sqlite3.connect

    def read_only(file, *arguments, **settings):
        address = f"{file.as_uri()}?mode={'ro' if file == catalogue else 'rwc'}"
        return connect(address, *arguments, uri=True, **settings)

    if is_read_only:
        monkeypatch.setattr(sqlite3, "connect", read_only)
    shutil.copytree(SAMPLES / "library-v1", home, dirs_exist_ok=True)
    monkeypatch.setattr(FileState, "is_unchanged", lambda *_: True)  # its videos are not here
    monkeypatch.setattr(drives, "is_gone", lambda path: False)
    listed = [(video.path, video.status, video.duration, video.lines) for video in library.videos()]
    assert listed == [("/footage/bad.mp4", "skipped", 0, 0), ("/footage/film.mp4", "ready", 24, 1)]
    seen, said = library.search("red")[0], library.search("grüsse", match="said")[0]
    assert (seen.start, seen.end, said.start, said.said) == (10, 16, 11, "Grüße aus Köln")
    assert said.matched[0] == "words"
    with closing(connect(catalogue)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1 if is_read_only else 8,)
