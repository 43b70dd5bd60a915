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
