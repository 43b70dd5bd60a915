"""What a watcher and `prune` free, and what they keep as it may only have been moved."""

import itertools
import shutil

import pytest

from support.videos import shots, write_video
from vidspan.api.engine import Engine
from vidspan.api.library import watcher_for
from vidspan.core.progress import SILENT
from vidspan.library import departures
from vidspan.library.files import watching

pytestmark = pytest.mark.usefixtures("colour_encoder", "settled")
KEPT = 2


class Camera:
    """Each segment is indexed by a watcher of its own, as if after a restart."""

    def __init__(self, library, folder):
        self.library, self.folder, self._numbers = library, folder, itertools.count(1)
        folder.mkdir()

    def step(self, change=lambda: None, record=None):
        watcher = watcher_for(self.library, [str(self.folder)])
        change()
        if record:
            (self.folder / record).parent.mkdir(exist_ok=True)
            file = write_video(self.folder / record, shots(("red", 1)))
            with file.open("ab") as video:  # an empty box, which makes each a video of its own
                video.write(b"\0\0\0\x0cfree" + next(self._numbers).to_bytes(4))
        watcher.index_once(SILENT)
        watcher._watch.close()

    @property
    def stored(self):
        return len(list(self.library.home.glob("videos/*/*")))


@pytest.fixture
def camera(library, tmp_path, monkeypatch):
    monkeypatch.setattr(departures, "KEPT_VIDEOS", KEPT)
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    return Camera(library, tmp_path / "camera")


def test_a_camera_that_keeps_its_last_files_does_not_grow_the_store(camera):
    for n in range(10):
        camera.step(lambda n=n: (camera.folder / f"{n - 3}.mp4").unlink(True), record=f"{n}.mp4")
    assert (camera.stored, len(camera.library.videos())) == (3 + KEPT, 3)
    assert len(list(camera.library.home.glob("paths/*"))) == 3


def test_nor_does_one_that_deletes_each_as_soon_as_it_is_indexed(camera, monkeypatch):
    def delete(*_):
        for file in camera.folder.iterdir():
            file.unlink()

    monkeypatch.setattr(Engine, "update_indexes", delete)  # the last step of a pass
    for n in range(6):
        camera.step(record=f"{n}.mp4")
    assert camera.stored == KEPT


def test_nor_does_one_that_overwrites_them(camera):
    for n in range(10):
        camera.step(record=f"{n % 3}.mp4")
    assert camera.stored == 3 + KEPT


def test_nor_one_with_a_folder_for_each_day(camera):
    for day in range(8):
        old = camera.folder / str(day - 2)
        camera.step(lambda old=old: shutil.rmtree(old, ignore_errors=True), record=f"{day}/a.mp4")
    assert (camera.stored, len(camera.library.videos())) == (2 + KEPT, 2)


def test_nor_one_whose_folder_is_replaced(camera, tmp_path):
    def replace():
        camera.folder.rename(tmp_path / "old")
        camera.folder.mkdir()
        shutil.rmtree(tmp_path / "old")

    for day in range(8):
        camera.step(replace, record=f"{day}.mp4")
    assert (camera.stored, len(camera.library.videos())) == (1 + KEPT, 1)


def test_nothing_is_freed_until_new_footage_takes_its_place(camera, tmp_path):
    for n in range(6):
        camera.step(record=f"day/{n}.mp4")
    camera.step(lambda: (camera.folder / "day").rename(tmp_path / "archive"))
    camera.library.prune()
    assert camera.stored == 6
    assert camera.library.index(tmp_path / "archive").encoded == 0
    for n in range(6):
        camera.step(record=f"{n}.mp4")
    assert camera.stored == 12  # the archive needs the first six


@pytest.mark.parametrize("name", ["{}.mp4", "new-{}.mp4"], ids=["the same names", "other names"])
def test_a_folder_that_was_only_renamed_is_never_freed(camera, tmp_path, name):
    def rotate():
        camera.folder.rename(tmp_path / "camera.old")
        camera.folder.mkdir()

    for n in range(4):
        camera.step(record=f"{n}.mp4")
    camera.step(rotate)
    for n in range(12):
        camera.step(record=name.format(n % 4))
    assert camera.library.index(tmp_path / "camera.old").encoded == 0


@pytest.mark.parametrize(
    ("old", "new", "status"), [("day 2", "holiday", "offline"), ("red.mp4", "a.mp4", "deleted")]
)
def test_prune_keeps_what_was_renamed(library, shoot, old, new, status):
    library.index(shoot)
    (shoot / old).rename(shoot / new)
    assert sorted(video.status for video in library.videos()) == [status, "ready", "ready"]
    library.prune()
    done = library.index(shoot)
    assert (done.encoded, done.recognised) == (0, 1)
    assert [video.status for video in library.videos()] == ["ready"] * 3
