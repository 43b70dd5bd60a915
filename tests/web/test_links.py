"""A server offers nothing that lies behind a link out of its paths."""

import os

import pytest

from support.videos import shots, subtitles, write_video

pytestmark = [
    pytest.mark.usefixtures("brief_quiet", "settled"),
    pytest.mark.filterwarnings("ignore:.*(passed over|None of these)"),
]


@pytest.fixture
def linked(shoot, tmp_path):
    (private := tmp_path / "private").mkdir()
    write_video(private / "own.mp4", shots(("grey", 5), ("yellow", 5)))
    (shoot / "folder").symlink_to(private)
    (shoot / "file.mp4").symlink_to(private / "own.mp4")
    (shoot / "red.srt").symlink_to(subtitles(private / "own.srt", (1, 2, "A secret banana.")))
    (shoot / "inside.mp4").symlink_to(shoot / "blue.mp4")
    return shoot


@pytest.mark.parametrize(
    ("is_given", "is_indexed", "watch"),
    [(True, False, False), (True, False, True), (True, True, True), (False, True, False)],
)
def test_videos_and_subtitles_behind_links_are_passed_over_and_counted(
    serve, library, linked, is_given, is_indexed, watch
):
    if is_indexed:  # by their owner, which follows the links
        library.index(linked)
        assert library.search("banana", match="said")
    api = serve(*[linked] * is_given, watch=watch)
    files = {file["title"] for file in api.get("/api/files").json()["files"]}
    assert files == {"blue.mp4", "green.mp4", "inside.mp4", "red.mp4"}
    assert api.search(query="yellow") == api.search(query="banana", match="said") == []
    (note,) = api.get("/api/search", params={"query": "red"}).json()["notes"]
    assert note.startswith("3 links were passed over")


def test_a_link_that_is_given_is_followed(serve, linked):
    assert serve(linked / "folder").search(query="yellow") == [("own.mp4", 5, 10)]


def test_a_video_that_is_replaced_by_a_link_is_not_sent(api, shoot, tmp_path):
    video, file = api.id_of("red"), shoot / "red.mp4"
    (private := tmp_path / "private.mp4").write_bytes(file.read_bytes()[::-1])
    os.utime(private, ns=(0, file.stat().st_mtime_ns))
    file.unlink()
    file.symlink_to(private)
    assert api.get(f"/api/videos/{video}/file").status_code == 404
