"""A store on a drive without hard links, such as exFAT."""

import errno
import os
import warnings

import pytest

from support.videos import subtitles
from vidspan import Library, VidspanWarning
from vidspan.library import vector_index

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled", "vector_index")


@pytest.fixture
def lose_links(monkeypatch):
    """Returns a function after which links fail, in Python and as LanceDB commits."""

    def link(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    def commit(*_, **__):
        raise RuntimeError("lance error: Operation not permitted (os error 1)")

    def lose():
        from lancedb.db import LanceDBConnection
        from lancedb.table import LanceTable

        monkeypatch.setattr(os, "link", link)
        monkeypatch.setattr(LanceDBConnection, "create_table", commit)
        for method in ("add", "delete"):
            monkeypatch.setattr(LanceTable, method, commit)

    return lose


def test_searching_works_and_the_cause_is_given_once(library, shoot, home, lose_links):
    subtitles(shoot / "blue.srt", (5, 7, "Thanks, Zoë!"))  # for a second index
    lose_links()
    with warnings.catch_warnings(record=True, action="always") as warned:
        library.index(shoot)
        library.index(shoot)
    (message,) = [str(w.message) for w in warned if w.category is VidspanWarning]
    assert "no hard links" in message
    assert [moment.start for moment in Library().search("red")] == [10]
    assert [*home.glob("index"), *home.rglob("*.tmp")] == []


def test_what_failed_commits_left_is_removed(library, shoot, home, lose_links):
    library.index(shoot)
    for manifest in home.rglob("*.manifest"):
        manifest.unlink()
    lose_links()
    with pytest.warns(VidspanWarning, match="no hard links"):
        Library(progress=False).index(shoot)
    assert list((home / vector_index.FOLDER).iterdir()) == []


def test_an_index_that_was_copied_there_serves_until_a_video_is_forgotten(
    library, shoot, film, home, lose_links
):
    library.index(shoot)
    lose_links()
    with pytest.warns(VidspanWarning, match="no hard links"):
        library.index(film)
    library.prune()
    assert list(home.rglob("*.manifest"))
    assert len(library.search("red")) == 2

    library.forget(shoot / "red.mp4")
    assert list((home / vector_index.FOLDER).iterdir()) == []
    assert len(library.search("red")) == 1
