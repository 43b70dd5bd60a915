import unicodedata

import pytest

from vidspan import VidspanError
from vidspan.core.files import VIDEO_SUFFIXES
from vidspan.library.files.folders import files_in, locate


def test_videos_are_found_at_any_depth_but_not_hidden_ones(write, tmp_path):
    for name in ("a.MP4", "day 2/b.mov", "._a.mp4", ".trash/c.mp4", "notes.txt"):
        write("x", name)
    assert files_in(tmp_path, VIDEO_SUFFIXES) == [tmp_path / "a.MP4", tmp_path / "day 2/b.mov"]


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("clip", "clip.mp4"),
        ("clip.mp4", "deep/down/clip.mp4"),
        ("clip.avi", "clip.mp4"),
        ("abc_60.0_210.0", "abc_60.0_210.0.mp4"),
        ("v_abc", "abc.mkv"),
        ("abc", "v_abc.mp4"),
        ("C:\\footage\\clip.mp4", "clip.mp4"),
        ("café", unicodedata.normalize("NFD", "café.mp4")),
    ],
)
def test_an_annotated_name_finds_its_file(write, tmp_path, name, file):
    path = write("x", file)
    assert locate([name], tmp_path, VIDEO_SUFFIXES)[name].samefile(path)


def test_a_name_that_fits_two_files_must_be_given_in_full(write, tmp_path):
    first, _ = write("x", "monday/clip.mp4"), write("x", "tuesday/clip.mp4")
    assert locate(["monday/clip"], tmp_path, VIDEO_SUFFIXES) == {"monday/clip": first}
    with pytest.raises(VidspanError, match="could be any of"):
        locate(["clip"], tmp_path, VIDEO_SUFFIXES)


def test_all_missing_videos_are_named_at_once(write, tmp_path):
    write("x", "videos/b.mp4")
    write("x", "outside.mp4")
    with pytest.raises(VidspanError, match=r"2 of the annotated videos: 'a', '\.\./outside.mp4'"):
        locate(["a", "b", "../outside.mp4"], tmp_path / "videos", VIDEO_SUFFIXES)


def test_a_name_is_not_taken_for_that_of_another_folder(write, tmp_path):
    file = write("x", "day1/C0001.mp4")
    assert locate(["card/Day1/C0001.mp4"], tmp_path, VIDEO_SUFFIXES) == {
        "card/Day1/C0001.mp4": file
    }
    with pytest.raises(VidspanError, match="no file for 1 of the annotated videos: 'day2/C0001"):
        locate(["day1/C0001.mp4", "day2/C0001.mp4"], tmp_path, VIDEO_SUFFIXES)
    with pytest.raises(VidspanError, match="would be this video"):
        locate(["day1/C0001.mp4", "day2/C0001.mp4"], file.parent, VIDEO_SUFFIXES)


def test_folders_that_are_nested_too_deep_are_refused(write, tmp_path):
    file = write("x", "d/" * 100 + "a.mp4")
    assert files_in(tmp_path, VIDEO_SUFFIXES) == [file]
    (file.parent / "d").mkdir()
    with pytest.raises(VidspanError, match="over 100 deep"):
        files_in(tmp_path, VIDEO_SUFFIXES)


@pytest.mark.usefixtures("colour_encoder")
def test_indexing_counts_what_it_passes_over(run, film, write, tmp_path):
    film.rename(tmp_path / "MOV001.MOD")
    for name in ("a.R3D", "b.r3d", "README", "other.srt"):
        write("x", name)
    outcome = run("index", tmp_path)
    assert outcome.out.startswith("1 video: 1 encoded")
    assert "Passed over 3 other files: 2 .r3d, 1 with no suffix." in outcome.err
