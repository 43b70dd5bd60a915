"""Scripts that run `index`, `status`, `forget`, `prune` and `extract`."""

from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from release.answers import has
from release.surface import covers
from support.videos import shots, tone, write_video
from vidspan import Library

pytestmark = pytest.mark.real_encoder

WHISPER_TINY = "openai/whisper-tiny"


@covers("index", "--json")
def test_index_sums_up(cli, old):
    write_video(old.videos / "new.mp4", shots(("yellow", 2)))
    old.green.rename(old.videos / "moved.mp4")
    done, broken = cli("index", old.videos, "--json"), old.videos / "broken.mp4"
    has(done.json, encoded=1, recognised=1, unchanged=3, removed=1)
    assert (done.status, list(done.json["skipped"])) == (0, [str(broken)])
    assert "broken.mp4" in done.err
    assert cli("index", old.red, old.blue).status == 0
    assert cli("index", broken).status == 2


@covers("index", "--transcribe")
def test_index_transcribes(cli, files):
    assert cli("index", files.talk, "--transcribe").status == 0
    best = Library().search("a man rides", match="said")[0]
    assert (best.start, best.end) == pytest.approx((6, 8.5), abs=0.5)


@covers("index", "--transcriber")
def test_index_transcribes_with_another_model(cli, files):
    assert cli("index", files.talk, "--transcriber", files.encoder).status == 2  # not a Whisper
    assert cli("index", files.talk, "--transcriber", WHISPER_TINY).status == 0
    assert Library().videos()[0].lines == 2
    assert Library().index(files.talk, transcribe=WHISPER_TINY).unchanged == 1


@covers("index", "--model")
def test_index_encodes_the_audio_for_a_model_that_needs_it(cli, files, tmp_path):
    video = write_video(tmp_path / "a.mp4", shots(("red", 2)), audio=(0, tone(1)))
    plain = Library(tmp_path / "plain")
    plain.index(video)
    assert cli("index", video, "--model", files.demaformer).status == 0
    assert Library().videos()[0].size > plain.videos()[0].size + 1000


@covers("index", "--ray")
@covers("extract", "--ray")
def test_a_cluster_that_is_not_there_is_refused(cli, files, tmp_path, closed_port):
    assert closed_port in cli("index", files.red, "--ray", closed_port).error
    assert closed_port in cli("extract", files.red, "--out", tmp_path, "--ray", closed_port).error


@covers("status", "--json --files")
def test_status(cli, old):
    status = cli("status", old.blue, old.green.parent, "--json").json
    has(status, home=str(old.store), size=Library().size())
    blue, green = status["videos"]
    has(blue, path=str(old.blue), status="ready", duration=16, lines=2, problem=None)
    assert (green["path"], green["size"] > 0) == (str(old.green), True)
    assert [str(old.talk) in cli("status", *flags).out for flags in ([], ["--files"])] == [0, 1]


@covers("forget")
@covers("prune")
def test_forget_and_prune(cli, old):
    assert (cli("forget", old.green.parent, old.talk).status, old.talk.exists()) == (0, True)
    assert cli("forget", old.talk).status == 2
    old.red.unlink()
    size, labels = Library().size(), old.labels.read_bytes()
    assert cli("prune").status == 0
    assert {Path(video.path).name for video in Library().videos()} == {"blue.mp4", "white.mp4"}
    assert Library().size() < size
    assert (old.labels.read_bytes(), (old.msdetr / "config.json").exists()) == (labels, True)


@covers("extract", "--out --sound")
def test_extract_writes_features_as_files(cli, old, tmp_path):
    out = tmp_path / "features"
    assert cli("extract", old.videos, "--out", out, "--sound", WHISPER_TINY).status == 0
    frames = load_file(out / "day 2" / "green.safetensors")
    assert {"times", "change.times", "change.whole", "change.local"} <= set(frames)
    assert frames["embeddings"].shape == (len(frames["edges"]) - 1, 768)
    assert (frames["embeddings"].dtype, frames["edges"][-1]) == (np.float16, 18)
    rows = load_file(out / "red.sound.safetensors")["rows"]
    assert (rows.shape, rows[5].any(), rows[11].any()) == ((24, 384), False, True)
