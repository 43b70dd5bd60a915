"""After any failure in indexing, the library opens, keeps finished work, and can be completed."""

import os
import random
import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import indexer
from support.videos import restless, shots, write_video
from vidspan import Library, VidspanError, VidspanWarning
from vidspan.library.storage import LibraryStorage
from vidspan.library.store import stream_file

pytestmark = pytest.mark.usefixtures("colour_encoder", "settled", "vector_index")
KILLS = int(os.environ.get("VIDSPAN_KILLS", 3))
VIDEOS = 8


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for number in range(1, VIDEOS):
        write_video(folder / f"{number}.mp4", restless(30 + number, 3, 2.1), rate=3)
    write_video(folder / "0.mp4", shots(("grey", 10), ("yellow", 6), ("grey", 8)))
    return folder


def best(library):
    (moment,) = library.search("yellow", top=1, min_score=0)
    return Path(moment.video).name, moment.start, moment.end


def searches_without_reading_all(library, monkeypatch):
    with monkeypatch.context() as patches:
        patches.delattr(LibraryStorage, "_rows")
        return best(library) == ("0.mp4", 10, 16)


def assert_recovers(home, archive, monkeypatch):
    assert all(map(stream_file.read, home.glob("videos/*/*/*.safetensors")))
    finished = list(home.glob("videos/*/*/picture-*.safetensors"))
    library = Library(home, progress=False)
    listed = library.videos()
    assert len(listed) <= len(finished)
    if listed:
        assert library.search("yellow", min_score=0)
    assert library.index(archive).encoded == VIDEOS - len(finished)
    assert [video.status for video in library.videos()] == ["ready"] * VIDEOS
    assert searches_without_reading_all(library, monkeypatch)
    return len(finished)


def test_kills_at_random_points(archive, tmp_path, monkeypatch):
    with indexer.start("index", archive) as whole:
        began = time.monotonic()
        assert whole.stdout.readline().startswith(f"{VIDEOS} videos")
        seconds = time.monotonic() - began
    generator, finished = random.Random(0), []
    for number in range(KILLS):
        monkeypatch.setenv("VIDSPAN_HOME", str(home := tmp_path / str(number)))
        with indexer.start("index", archive) as process:
            time.sleep(seconds * (number + generator.random()) / KILLS)
            process.kill()
        finished.append(assert_recovers(home, archive, monkeypatch))
    print("Videos finished at each kill:", finished)


@pytest.mark.skipif(os.name == "nt", reason="it has no limit on the size of files")
@pytest.mark.parametrize("is_new", [True, False])
def test_a_full_disk(archive, library, home, monkeypatch, is_new):
    if not is_new:
        library.index(archive / "3.mp4")
    with indexer.start("index", archive, limit=3500) as process:
        errors = process.stderr.read()
    assert (process.returncode, errors.count("\n"), "Free some space" in errors) == (2, 1, True), (
        errors
    )
    assert_recovers(home, archive, monkeypatch)


def test_two_indexers_beside_a_searcher(archive, home, monkeypatch):
    library, answers = Library(progress=False), []
    with (
        indexer.start("index", archive, "--json") as one,
        indexer.start("index", archive, "--json") as other,
    ):
        while one.poll() is None or other.poll() is None:
            with suppress(VidspanError):  # nothing is indexed yet
                answers.append(best(library))
        outputs = [process.communicate() for process in (one, other)]
    assert [errors for _, errors in outputs] == ["", ""]
    assert sum(int(out.split()[1].rstrip(",")) for out, _ in outputs) == VIDEOS  # encoded
    assert {*answers, best(library)} == {("0.mp4", 10, 16)}
    assert assert_recovers(home, archive, monkeypatch) == VIDEOS


def test_a_deleted_vector_index_changes_no_result(archive, library, home, monkeypatch):
    library.index(archive)
    before = library.search("yellow", min_score=0)
    shutil.rmtree(home / "index")
    assert library.search("yellow", min_score=0) == before
    assert assert_recovers(home, archive, monkeypatch) == VIDEOS


@pytest.mark.parametrize("part", ["data/*", "_versions/*", "_indices/*/*"])
def test_a_damaged_vector_index_is_rebuilt(archive, home, monkeypatch, part):
    Library(progress=False).index(archive)
    for file in home.glob(f"index/*/*/{part}"):
        file.write_bytes(b"damaged")
    with pytest.warns(VidspanWarning, match="vector index cannot be read"):
        assert best(Library(progress=False)) == ("0.mp4", 10, 16)
    with pytest.warns(VidspanWarning, match="indexing rebuilds it"):
        Library(progress=False).index(archive)
    assert assert_recovers(home, archive, monkeypatch) == VIDEOS


def test_the_vector_index_follows_the_library(archive, library, home, tmp_path, monkeypatch):
    library.index(archive)
    for within in ([archive / "1.mp4", archive / "2.mp4"], sorted(archive.iterdir())[1:]):
        moments = library.search("yellow", within=within, min_score=0, top=50)
        assert set() < {Path(moment.video) for moment in moments} <= set(within)
    library.index(write_video(tmp_path / "new.mp4", shots(("grey", 5), ("red", 40))))
    assert searches_without_reading_all(library, monkeypatch)
    assert library.search("red", top=1, min_score=0)[0].video == str(tmp_path / "new.mp4")
    library.forget([archive, tmp_path])
    assert not list(home.glob("index/*/"))
