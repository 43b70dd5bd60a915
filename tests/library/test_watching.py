"""Folders that are kept indexed."""

import json
import os
import shutil
import signal
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from support import indexer
from support.videos import shots, write_video
from support.waiting import eventually
from vidspan import VidspanError, VidspanWarning
from vidspan.api import watching as loop
from vidspan.api.library import summarise, watcher_for
from vidspan.core.errors import VideoError
from vidspan.library.files import events, walking, watching
from vidspan.library.indexing import running

pytestmark = pytest.mark.usefixtures("colour_encoder", "brief_quiet")


@contextmanager
def watched(library, folder):
    watcher, passes = watcher_for(library, [str(folder)]), []

    def follow():
        with suppress(KeyboardInterrupt):  # if it is stopped during a pass
            watcher.run(lambda snapshot, stats: passes.append(summarise(stats, snapshot.scan)))

    (thread := threading.Thread(target=follow)).start()
    try:
        eventually(lambda: passes)
        yield passes
    finally:
        watcher.stop()
        thread.join()


def names(library):
    ready = (video for video in library.videos() if video.status == "ready")
    return sorted(video.path.rpartition("/")[2] for video in ready)


@pytest.fixture
def inbox(tmp_path):
    (folder := tmp_path / "inbox").mkdir()
    return folder


@pytest.fixture
def only_events(monkeypatch):
    monkeypatch.setattr(watching, "SCAN_SECONDS", 3600)


def test_a_slow_copy_is_indexed_once_and_whole_and_leaves_when_deleted(
    library, inbox, tmp_path, monkeypatch
):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 2)
    # Any part of a transport stream can be played, so nothing else would stop it being indexed.
    source = write_video(tmp_path / "source.ts", shots(("grey", 20), ("red", 5))).read_bytes()
    with watched(library, inbox) as passes:
        write_video(inbox / "other.mp4", shots(("blue", 3)))  # causes a pass during the copy
        with (inbox / "late.ts").open("wb", buffering=0) as copy:
            for first in range(0, len(source), step := len(source) // 40):
                copy.write(source[first : first + step])
                time.sleep(0.1)
        eventually(lambda: sum(done.encoded for done in passes) >= 2)
        assert [round(video.duration) for video in library.videos([inbox / "late.ts"])] == [25]
        assert library.search("red")[0].start == pytest.approx(20, abs=0.2)
        (inbox / "late.ts").unlink()
        eventually(lambda: len(library.videos()) == 1)
    assert sum(done.encoded for done in passes) == 2
    assert not any(done.skipped for done in passes)


@pytest.mark.usefixtures("only_events")
def test_a_folder_is_moved_in_and_out(library, inbox, shoot, tmp_path):
    with watched(library, inbox):
        shutil.move(shoot, inbox / "v1.0")
        eventually(lambda: names(library) == ["blue.mp4", "green.mp4", "red.mp4"])
        shutil.move(inbox / "v1.0" / "day 2", tmp_path)
        eventually(lambda: len(library.videos()) == 2)


@pytest.mark.usefixtures("only_events")
def test_a_name_that_is_not_utf_8_ends_nothing(library, inbox, film):
    with watched(library, inbox):
        (inbox / os.fsdecode(b"caf\xe9.txt")).touch()
        (inbox / os.fsdecode(b"d\xe9p\xf4t")).mkdir()
        shutil.copy(film, inbox / "a.mp4")
        eventually(lambda: names(library) == ["a.mp4"])
        shutil.copy(film, inbox / "b.mp4")
        eventually(lambda: names(library) == ["a.mp4", "b.mp4"])


@pytest.mark.parametrize("fault", [OSError("OS file watch limit reached"), None])
def test_scans_find_what_the_system_does_not_report(library, inbox, film, monkeypatch, fault):
    def deaf(*_, stop_event, **__):
        if fault:
            raise fault
        stop_event.wait()
        yield from ()

    monkeypatch.setattr(events.watchfiles, "watch", deaf)
    monkeypatch.setattr(watching, "SCAN_SECONDS", 0.2)
    (inbox / "up").symlink_to("..")
    film = film.rename(film.with_suffix(".bin"))
    with watched(library, inbox):
        shutil.copy(film, inbox / "a.mp4")
        eventually(lambda: names(library) == ["a.mp4"])
        old = inbox.rename(inbox.with_name("unplugged"))
        time.sleep(1)
        inbox.mkdir()
        shutil.copy(film, inbox / "b.mp4")
        eventually(lambda: names(library) == ["b.mp4"])
        shutil.rmtree(inbox)
        old.rename(inbox)
        eventually(lambda: names(library) == ["a.mp4"])


def test_an_unreadable_folder_and_a_bad_file_are_named_once(library, inbox, film, monkeypatch):
    def refuse(folder, listed=walking._visible_in):
        if folder.endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return listed(folder)

    monkeypatch.setattr(walking, "_visible_in", refuse)
    (inbox / "locked").mkdir()
    (inbox / "bad.mp4").write_bytes(b"no video")
    with pytest.warns(VidspanWarning) as warned, watched(library, inbox) as passes:  # noqa: PT031
        shutil.copy(film, inbox)
        eventually(lambda: any(done.encoded for done in passes))
    ours = [str(warning.message) for warning in warned if warning.category is VidspanWarning]
    assert [("locked" in message, "bad" in message) for message in ours] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.filterwarnings("ignore:.*for a moment")
@pytest.mark.parametrize("error", [VideoError, VidspanError, OSError, ZeroDivisionError])
def test_a_failure_is_tried_again_although_nothing_changes(
    library, inbox, film, monkeypatch, error
):
    failures = [error("It failed for a moment")] * 2

    def flaky(*arguments, run_job=running.run_job):
        if failures:
            raise failures.pop()
        return run_job(*arguments)

    monkeypatch.setattr(running, "run_job", flaky)
    monkeypatch.setattr(loop, "FIRST_RETRY_SECONDS", 0.1)
    with watched(library, inbox):
        shutil.copy(film, inbox)
        eventually(lambda: names(library) == ["film.mp4"])


def test_the_store_and_other_files_cause_no_scan(tmp_path):
    (tmp_path / "v1.0").mkdir()
    watch = watching.Watch([str(tmp_path)], tmp_path / "home", boundary=None)
    watch.take()
    watch.close()
    (tmp_path / "v1.0").rmdir()
    ignored = ["home/uploads/a.mp4", "notes.docx", ".a.mp4.part", "deleted.tmp", "deleted"]
    paths = [*ignored, "a.MP4", "a.en.srt", "v1.0"]
    assert [path for path in paths if not watch._matters(str(tmp_path / path))] == ignored


def test_other_files_cause_no_pass(shoot, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "SCAN_SECONDS", 0.1)
    watch = watching.Watch([str(shoot)], tmp_path / "home", boundary=None)
    watch.take()
    (shoot / "notes.tmp").touch()
    (waiting := threading.Thread(target=watch.wait)).start()
    waiting.join(2)
    assert waiting.is_alive()
    (shoot / "red.srt").touch()
    waiting.join(60)
    watch.close()
    assert not waiting.is_alive()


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
