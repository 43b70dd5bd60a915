import shutil

import pytest

from vidspan.encoders import model_ref

pytestmark = pytest.mark.usefixtures("colour_encoder")


@pytest.fixture
def labels(write):
    return write("video,query,start,end\nfilm.mp4,red,10,16.3\nfilm.mp4,blue,25,31\n", "l.csv")


def test_the_files_give_the_answers_that_the_videos_do(run, film, labels, tmp_path):
    assert run("extract", film, "--out", tmp_path / "features").status == 0
    for flag, folder in (("--videos", tmp_path), ("--features", tmp_path / "features")):
        assert run("predict", labels, flag, folder, "--out", tmp_path / flag[2:5]).status == 0
    assert (tmp_path / "vid").read_text() == (tmp_path / "fea").read_text()


def test_subfolders_are_kept_and_a_bad_file_is_skipped(run, film, write, tmp_path):
    for day in ("monday", "tuesday"):
        write(film.read_bytes(), f"shoot/{day}/take.1.mp4")
    write("not a video", "shoot/bad.mp4")
    outcome = run("extract", tmp_path / "shoot", "--out", out := tmp_path / "out")
    assert (outcome.status, outcome.err.count("bad.mp4"), "of 2 videos" in outcome.err) == (
        0,
        1,
        True,
    )
    written = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.*"))
    assert written == ["monday/take.1.safetensors", "tuesday/take.1.safetensors"]
    labels = write("video,query,start,end\ntuesday/take.1.mp4,red,10,16\n")
    assert run("predict", labels, "--features", out, "--out", tmp_path / "p").status == 0


def test_nothing_but_features_is_replaced(run, film, write, tmp_path):
    assert [run("extract", film, "--out", tmp_path).status for _ in range(2)] == [0, 0]
    precious = write("someone's weights", "film.safetensors")
    assert "not vidspan's features" in run("extract", film, "--out", tmp_path).error
    assert precious.read_text() == "someone's weights"
    twin = shutil.copy(film, tmp_path / "Film.mov")
    assert "would both be written" in run("extract", film, twin, "--out", tmp_path / "out").error
    assert "cannot be written" in run("extract", film, "--out", precious).error


def test_another_encoders_files_are_refused_by_name(run, film, labels, tmp_path, monkeypatch):
    run("extract", film, "--out", tmp_path)
    monkeypatch.setattr(model_ref, "_DEFAULT_REVISION", "newer")
    error = run("predict", labels, "--features", tmp_path, "--out", tmp_path / "p").error
    assert all(f"(revision {name})" in error for name in ("colours", "newer"))
