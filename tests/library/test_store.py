import errno
import hashlib
import math
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from support.colour_encoder import ColourEncoder, extractor_with
from support.videos import restless, shots, write_video
from vidspan import VidspanError, VidspanWarning
from vidspan.core import files
from vidspan.library.store import video_folder
from vidspan.media import frame_skipping
from vidspan.streams.frames import encoding


@pytest.fixture
def features_of(monkeypatch):
    """Returns a video's features, and the number of frames encoded for them."""

    def get(video, **settings):
        encoder = ColourEncoder(**settings)
        return extractor_with(encoder, monkeypatch).video(video), encoder.encoded

    return get


def stored(home, ending="picture-*.safetensors"):
    return sorted(home.rglob(f"*{ending}"))


def assert_same(first, second):
    np.testing.assert_allclose(first.embeddings, second.embeddings, atol=5e-4)  # stored as float16
    for name in ("times", "edges"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    for name in ("times", "whole", "local"):
        np.testing.assert_array_equal(getattr(first.change, name), getattr(second.change, name))


def test_a_video_is_encoded_once(features_of, film):
    (first, work), (second, more_work) = features_of(film), features_of(film)
    assert (work, more_work) == (4, 0)
    assert_same(first, second)


def test_a_video_is_known_by_its_content(features_of, film, home):
    features_of(film)
    assert features_of(shutil.copy(film, film.with_name("copy.mov")))[1] == 0
    (file,) = stored(home)
    assert file.parent.name == hashlib.sha256(film.read_bytes()).hexdigest()


def test_other_settings_get_their_own_features(features_of, film):
    assert [features_of(film, revision=revision)[1] for revision in "1212"] == [4, 4, 0, 0]


def test_a_change_is_noticed_even_if_size_and_date_are_kept(features_of, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)
    red, blue = (
        write_video(tmp_path / f"{colour}.y4m", shots((colour, 1)), codec="rawvideo")
        for colour in ("red", "blue")
    )
    expected, before = features_of(blue)[0], red.stat()
    assert not np.array_equal(features_of(red)[0].embeddings, expected.embeddings)
    red.write_bytes(blue.read_bytes())
    os.utime(red, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert red.stat().st_size == before.st_size
    assert_same(features_of(red)[0], expected)


def test_an_unchanged_video_is_not_read_again(features_of, film, monkeypatch):
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)
    features_of(film)
    opened, really_open = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda p, *a, **k: opened.append(p) or really_open(p, *a, **k)
    )
    features_of(film)
    assert opened
    assert film not in opened


def test_a_file_that_changes_while_it_is_read_is_not_stored(features_of, film, home):
    def grow(count):
        with film.open("ab") as file:
            file.write(bytes(8))

    with pytest.warns(VidspanWarning, match="changed while it was read"):
        features_of(film, on_image=grow)
    assert not stored(home)


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda content: b"", id="emptied"),
        pytest.param(lambda content: content[: len(content) // 2], id="cut short"),
        pytest.param(lambda content: content[:-9] + b"\xff" + content[-8:], id="a byte changed"),
        pytest.param(lambda content: b"\xff" * len(content), id="overwritten"),
    ],
)
def test_damaged_features_are_recomputed(features_of, film, home, spoil):
    expected, _ = features_of(film)
    (file,) = stored(home)
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.warns(VidspanWarning, match="recomputed"):
        assert_same(features_of(film)[0], expected)
    assert features_of(film)[1] == 0


def test_features_from_a_later_release_are_left_alone(features_of, film, home):
    features_of(film)
    (file,) = stored(home)
    later = file.read_bytes().replace(b'"version":"1"', b'"version":"2"')
    file.write_bytes(later)
    with pytest.raises(VidspanError, match=r"version 2.*Upgrade"):
        features_of(film)
    assert file.read_bytes() == later


def test_damage_is_reported_on_every_search(features_of, tmp_path):
    video = write_video(tmp_path / "cut.mkv", restless(20))
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    for _ in range(2):
        with pytest.warns(VidspanWarning, match="of a stated 20.0 s"):
            features_of(video)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
@pytest.mark.parametrize("min_pixel_rate", [0, math.inf], ids=["frame skipping", "every frame"])
def test_resuming_after_ctrl_c_gives_the_same_features(
    features_of, tmp_path, home, monkeypatch, suffix, min_pixel_rate
):
    monkeypatch.setattr(frame_skipping, "_MIN_PIXELS_PER_SECOND", min_pixel_rate)
    frames = restless(50, rate=25, seconds_between_cuts=2.9)
    video = write_video(tmp_path / f"long.{suffix}", frames, rate=25, options={"g": "60"})
    expected, work = features_of(video, revision="uninterrupted")

    def interrupt(count):
        if count == 6:
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            features_of(video, on_image=interrupt)
    resumed, rest = features_of(video)
    assert rest == work - 12
    assert_same(resumed, expected)
    assert not stored(home, ".partial")


def test_work_is_saved_as_it_goes_in_case_of_a_crash(features_of, film, monkeypatch):
    monkeypatch.setattr(encoding, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(ZeroDivisionError):
        features_of(film, on_image=lambda count: 1 / (count - 3))
    features, rest = features_of(film)
    assert rest == 1
    assert features.edges.tolist() == pytest.approx([0, 10, 16.3, 25, 31])


_WORKER = """
import sys, time
from pathlib import Path
from support.colour_encoder import ColourEncoder, extractor_with
from pytest import MonkeyPatch

def slowly(count):
    if count == 0:
        print("encoding", flush=True)
    time.sleep(float(sys.argv[2]))

encoder = ColourEncoder(on_image=slowly)
extractor_with(encoder, MonkeyPatch()).video(Path(sys.argv[1]))
"""


def start_worker(video, seconds_per_image):
    """Returns once another process is in the middle of encoding the video."""
    command = [sys.executable, "-c", _WORKER, str(video), str(seconds_per_image)]
    worker = subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE)
    assert worker.stdout.readline().strip() == b"encoding"
    return worker


def test_two_processes_do_the_work_once(features_of, film):
    with start_worker(film, 0.25) as worker:
        features, work = features_of(film)
    assert (worker.returncode, work, len(features.times)) == (0, 0, 4)


def test_a_killed_process_holds_nobody_up(features_of, film):
    with start_worker(film, 60) as worker:
        worker.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    assert features_of(film)[1] == 4


def test_a_suspended_process_is_not_waited_for_for_ever(features_of, film, home, monkeypatch):
    monkeypatch.setattr(video_folder, "MAX_WAIT_SECONDS", 0.1)
    features_of(film)
    (file,) = stored(home)
    file.unlink()
    with FileLock(file.with_suffix(".lock")):
        assert features_of(film)[1] == 4


def fail_to_write(monkeypatch, number):
    def fail(descriptor):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fail)


def test_a_full_store_is_an_error_and_loses_nothing(features_of, film, home, monkeypatch):
    features_of(film)
    fail_to_write(monkeypatch, errno.ENOSPC)
    with pytest.raises(VidspanError, match=r"No space left.*VIDSPAN_HOME"):
        features_of(film, revision="2")
    assert features_of(film)[1] == 0
    assert (len(stored(home)), stored(home, ".tmp")) == (1, [])


def test_a_read_only_store_only_warns(features_of, film, monkeypatch):
    fail_to_write(monkeypatch, errno.EROFS)
    with pytest.warns(VidspanWarning, match="encoded each time"):
        assert features_of(film)[0].duration == 31


def test_a_home_that_is_a_file_is_an_error(features_of, film, monkeypatch):
    monkeypatch.setenv("VIDSPAN_HOME", str(film))
    with pytest.raises(VidspanError, match="cannot be stored here"):
        features_of(film)
