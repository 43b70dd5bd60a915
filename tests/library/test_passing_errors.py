"""One call of the file system or the database fails, once. Nothing may be lost for it."""

import errno
import io
import os
import resource
import sqlite3
import warnings
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

import vidspan
from vidspan import Library, VidspanError, VidspanWarning
from vidspan.encoders.runtime.cache import cannot_load
from vidspan.library import vector_index as vectors
from vidspan.library.labels import Entry, Labels
from vidspan.library.store import stream_file

pytestmark = pytest.mark.usefixtures("colour_encoder", "settled")
CALLS = [
    (os, name) for name in ("stat", "open", "scandir", "listdir", "mkdir", "replace", "unlink")
]
CALLS += [(io, "open"), (sqlite3, "connect")]


@contextmanager
def failing_call(number, under):
    """Yields a list, which has the call that failed if there were so many."""
    calls, failed = count(), []

    def failing(original):
        def call(path=".", *arguments, **settings):
            if str(path).startswith(str(under)) and next(calls) == number:
                failed.append((original.__name__, path))
                if original.__name__ != "connect":
                    raise OSError(errno.EIO, os.strerror(errno.EIO), str(path))
                return original(Path(os.devnull, "nowhere"))  # which SQLite cannot open
            return original(path, *arguments, **settings)

        return call

    with pytest.MonkeyPatch.context() as patches, warnings.catch_warnings(action="ignore"):
        for module, name in CALLS:
            patches.setattr(module, name, failing(getattr(module, name)))
        with suppress(VidspanError, OSError):
            yield failed


@pytest.mark.parametrize("command", ["index", "find", "prune"])
def test_no_failed_call_loses_anything(run, film, home, tmp_path, colour_encoder, command):
    (folder := tmp_path / "footage").mkdir()
    (folder / "film.mp4").write_bytes(film.read_bytes())
    (other := tmp_path / "for training.mp4").write_bytes(film.read_bytes() + bytes(8))
    run("extract", other, "--out", tmp_path / "features")  # stored, but not in the catalogue
    Library(progress=False).index(folder)
    commands = {
        "index": lambda: Library(progress=False).index(folder),
        "find": lambda: vidspan.find("red", folder, progress=False),
        "prune": lambda: Library().prune(),
    }
    encoded, files = colour_encoder.encoded, sorted(home.rglob("*.safetensors"))
    for number in count():
        with failing_call(number, home.parent) as failed:
            commands[command]()
        if not failed:
            break
        assert sorted(home.rglob("*.safetensors")) == files, failed
        assert colour_encoder.encoded == encoded, failed
        assert [moment.start for moment in Library().search("red")] == [10], failed
    assert number > 10


def test_a_catalogue_that_once_fails_to_open_still_gets_later_writes(film, home):
    library = Library(progress=False)
    with failing_call(0, home / "catalogue") as failed:
        library.videos()
    assert failed[0][0] == "connect"
    library.index(film)
    assert len(Library().videos()) == 1


@pytest.mark.parametrize("command", [["forget", "."], ["prune"]])
def test_nothing_is_said_to_be_removed_from_a_read_only_store(
    run, film, home, monkeypatch, command
):
    run("index", film)
    connect = sqlite3.connect

    def read_only(file, *arguments, **settings):
        return connect(
            f"file:{file}?mode={'ro' if home in file.parents else 'rwc'}", uri=True, **settings
        )

    monkeypatch.setattr(sqlite3, "connect", read_only)
    monkeypatch.chdir(film.parent)
    assert "read-only" in run(*command).error
    assert len(list(home.rglob("picture-*.safetensors"))) == 1


def test_prune_keeps_the_features_of_an_empty_mount_point(run, film, home, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    video = film.rename(drive / "film.mp4")
    run("extract", video, "--out", tmp_path / "features")
    video.unlink()
    run("prune")
    assert list(home.rglob("picture-*.safetensors"))
    (drive / "notes.txt").touch()  # so the drive is there, and the video was deleted
    run("prune")
    assert not list(home.rglob("picture-*.safetensors"))


@pytest.mark.usefixtures("vector_index")
def test_an_index_that_cannot_be_updated_is_kept(library, shoot, film, home, monkeypatch):
    library.index(shoot)
    before = set((home / "index").rglob("*.lance"))

    def fail(*_):
        raise RuntimeError("lance error: Too many open files (os error 24)")

    with monkeypatch.context() as patches:
        patches.setattr(vectors, "_as_table", fail)
        with pytest.warns(VidspanWarning, match="cannot be brought up to date"):
            library.index(film)
    assert before <= set((home / "index").rglob("*.lance")) != set()
    assert len(library.search("red")) == 2


def test_with_too_few_descriptors_the_encoder_is_not_blamed(tmp_path):
    limits, error = resource.getrlimit(resource.RLIMIT_NOFILE), RuntimeError("cannot open file")
    assert "Delete this folder" in cannot_load(tmp_path, error)
    resource.setrlimit(resource.RLIMIT_NOFILE, (4, limits[1]))
    try:
        message = cannot_load(tmp_path, error)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert ("ulimit" in message, "Delete" in message) == (True, False)


def test_no_flipped_bit_in_a_header_changes_features_or_asks_for_an_upgrade(film, home):
    vidspan.find("red", film)
    (file,) = home.rglob("picture-*.safetensors")
    content, intact, refused = file.read_bytes(), stream_file.read(file), 0
    bits = 8 * (8 + int.from_bytes(content[:8], "little"))
    for bit in range(bits):
        (flipped := bytearray(content))[bit // 8] ^= 1 << bit % 8
        file.write_bytes(flipped)
        try:
            data = stream_file.read(file)
        except stream_file.DamagedFileError:
            refused += 1
        else:
            assert (data.spec, data.damage) == (intact.spec, intact.damage)
            assert all((data.arrays[name] == a).all() for name, a in intact.arrays.items())
    assert refused > 0.9 * bits


def test_saving_a_label_keeps_the_files_permissions(tmp_path):
    labels, about = Labels(tmp_path / "labels.jsonl"), Entry("ab", "rain", "a.mp4", 30.0)
    labels.set(about, (1, 2), True, None)
    labels.file.chmod(0o600)
    labels.set(about, (5, 6), True, None)
    assert (labels.file.stat().st_mode & 0o777, len(labels.entries()[0].accepted)) == (0o600, 2)
