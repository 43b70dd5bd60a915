"""Folders that are kept indexed."""

import json
import shutil
import signal
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from support import indexer
from support.videos import shots, write_video
from support.waiting import eventually
from vidspan import VidspanError
from vidspan.api.watching import Watcher
from vidspan.library.files import watching

pytestmark = pytest.mark.usefixtures("colour_encoder")


@contextmanager
def watched(library, folder):
    watcher, passes = Watcher(library, [str(folder)]), []

    def follow():
        with suppress(KeyboardInterrupt):  # if it is stopped during a pass
            passes.extend(watcher)

    (thread := threading.Thread(target=follow)).start()
    try:
        eventually(lambda: passes)
        yield passes
    finally:
        watcher.stop()
        thread.join()


def names(library):
    return sorted(video.path.rpartition("/")[2] for video in library.videos())


def test_a_slow_copy_is_indexed_once_and_whole_and_leaves_when_deleted(
    library, tmp_path, monkeypatch
):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 2)
    # Any part of a transport stream can be played, so nothing else would stop it being indexed.
    source = write_video(tmp_path / "source.ts", shots(("grey", 20), ("red", 5))).read_bytes()
    (folder := tmp_path / "inbox").mkdir()
    with watched(library, folder) as passes:
        write_video(folder / "other.mp4", shots(("blue", 3)))  # causes a pass during the copy
        with (folder / "late.ts").open("wb", buffering=0) as copy:
            for first in range(0, len(source), step := len(source) // 40):
                copy.write(source[first : first + step])
                time.sleep(0.1)
        eventually(lambda: sum(done.encoded for done in passes) >= 2)
        assert [round(video.duration) for video in library.videos([folder / "late.ts"])] == [25]
        assert library.search("red")[0].start == pytest.approx(20, abs=0.2)
        (folder / "late.ts").unlink()
        eventually(lambda: names(library) == ["other.mp4"])
    assert sum(done.encoded for done in passes) == 2
    assert not any(done.skipped for done in passes)


@pytest.mark.usefixtures("brief_quiet")
def test_a_folder_is_moved_in_and_out(library, shoot, tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    with watched(library, folder):
        shutil.move(shoot, folder / "v1.0")
        eventually(lambda: names(library) == ["blue.mp4", "green.mp4", "red.mp4"])
        shutil.move(folder / "v1.0" / "day 2", tmp_path)
        eventually(lambda: names(library) == ["blue.mp4", "red.mp4"])


def test_the_library_inside_a_watched_folder_and_other_files_cause_no_pass(tmp_path):
    watch = watching.Watch([str(tmp_path)], tmp_path / "home")
    (tmp_path / "notes.docx").touch()
    paths = "home/uploads/a.mp4", "notes.docx", ".a.mp4.part", "a.MP4", "a.en.srt", "gone"
    assert [watch._matters(str(tmp_path / path)) for path in paths] == [False] * 3 + [True] * 3


def test_a_limit_of_the_system_is_named_with_a_way_round_it(library, shoot, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr(watching.watchfiles, "watch", refuse)
    with pytest.raises(VidspanError, match=r"watch limit.*WATCHFILES_FORCE_POLLING"):
        list(Watcher(library, [str(shoot)]))


def test_the_command_prints_each_pass_until_interrupted(run, shoot):
    assert "no such file" in run("index", "--watch", shoot / "nowhere").error
    process, encoded = indexer.start("index", "--watch", "--json", shoot), 0
    try:
        while encoded < 3:
            encoded += json.loads(process.stdout.readline())["encoded"]
    finally:
        process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
