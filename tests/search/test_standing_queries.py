"""`find --watch` reports each new moment once."""

import json
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import vidspan
from support import indexer
from support.cameras import camera, in_pieces, walking
from support.videos import shots, write_video
from support.waiting import eventually
from vidspan import VidspanError
from vidspan.api import alerting

pytestmark = pytest.mark.usefixtures("colour_encoder", "brief_quiet", "settled")


@pytest.fixture
def recorder(tmp_path, by_tracks):
    """Red passes from 2 to 7 s, from 16 to 24 s and from 42 to 47 s. `deliver` adds files."""
    events = walking("red", 2, 7), walking("red", 16, 24), walking("red", 42, 47)
    pieces = in_pieces(camera(50, *events), [tmp_path / f"spool/{n}.mp4" for n in range(5)])
    (folder := tmp_path / "cam").mkdir()

    def deliver(*numbers):
        for number in numbers:
            shutil.copy(pieces[number], folder)

    return folder, deliver


@pytest.fixture
def watching(monkeypatch):
    """Runs a watch on a thread. It yields the files of each moment, and the watch."""
    started, run = [], alerting.StandingQuery.run
    monkeypatch.setattr(
        alerting.StandingQuery, "run", lambda self, *how: (started.append(self), run(self, *how))
    )

    @contextmanager
    def watch(folder):
        reported, is_ready = [], threading.Event()

        def report(moment):
            reported.append([Path(part.video).stem for part in moment.parts or [moment]])

        options = {"on_ready": is_ready.set, "progress": False}
        thread = threading.Thread(
            target=vidspan.watch, args=("red", folder, report), kwargs=options
        )
        thread.start()
        assert is_ready.wait(60)
        try:
            yield reported, started[-1]
        finally:
            started[-1].watcher.stop()
            thread.join()

    return watch


def has_searched(home, name):
    return any(name in file.read_text() for file in home.glob("alerts/*.json"))


def test_each_moment_comes_once_when_it_has_ended_also_across_a_restart(recorder, watching, home):
    folder, deliver = recorder
    with watching(folder) as (reported, watch):
        deliver(0)
        eventually(lambda: reported)
        deliver(1)
        eventually(lambda: watch.watcher.due_in < 60)  # it waits for the rest of the second
        assert reported == [["0"]]
    deliver(2, 3)
    with watching(folder) as (reported, _):
        eventually(lambda: has_searched(home, "3.mp4"))
        deliver(4)
        eventually(lambda: has_searched(home, "4.mp4"))
        assert reported == [["1", "2"], ["4"]]


def test_a_moment_is_reported_when_no_further_file_comes(tmp_path, watching, monkeypatch):
    monkeypatch.setattr(alerting, "PATIENCE_SECONDS", 0.5)
    with watching(tmp_path) as (reported, _):
        write_video(tmp_path / "last.mp4", shots(("grey", 1), ("red", 1.5)))
        assert eventually(lambda: reported) == [["last"]]


def test_old_footage_raises_no_alert_and_a_watch_runs_only_once(recorder, watching, home):
    folder, deliver = recorder
    deliver(0)
    with watching(folder) as (reported, watch):
        with pytest.raises(VidspanError, match="running already"):
            watch.run(print, print)
        deliver(4)
        eventually(lambda: has_searched(home, "4.mp4"))
        assert reported == [["4"]]


def test_the_command_prints_a_line_of_json_at_once(tmp_path):
    process = indexer.start("find", "red", tmp_path, "--watch", "--json")
    (limit := threading.Timer(60, process.kill)).start()
    try:
        assert "Watching" in process.stderr.readline()
        write_video(tmp_path / "new.mp4", shots(("grey", 2), ("red", 5), ("grey", 6)))
        alert = json.loads(process.stdout.readline())
    finally:
        limit.cancel()
        process.kill()
        process.communicate()
    assert (alert["query"], alert["video"]) == ("red", str(tmp_path / "new.mp4"))
    assert (alert["start"], alert["end"]) == pytest.approx((2, 7), abs=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--top", 3], "takes no top"), (["--export", "a.csv"], "neither --export")],
)
def test_what_a_watch_cannot_do_is_refused(run, tmp_path, words, cause):
    assert cause in run("find", "red", tmp_path, "--watch", *words).error
