"""One call of the file system or the database fails, once. Nothing may be lost for it."""

import resource
import shutil
import sqlite3
from itertools import count

import pytest

import vidspan
from support.faults import failing_call
from support.videos import shots, write_video
from vidspan import Library, VidspanWarning
from vidspan.encoders.runtime.cache import cannot_load
from vidspan.library import vector_index as vectors
from vidspan.library.store import stream_file

pytestmark = pytest.mark.usefixtures("colour_encoder", "settled")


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


@pytest.fixture
def two_videos(tmp_path):
    (folder := tmp_path / "footage").mkdir()
    write_video(folder / "a.mp4", shots(("grey", 5), ("red", 3), rate=2), rate=2)
    write_video(folder / "b.mp4", shots(("blue", 3), ("grey", 6), rate=2), rate=2)
    return folder


@pytest.mark.parametrize("command", ["index", "find"])
def test_no_failed_call_loses_or_misreports_a_new_video(two_videos, home, command):
    old, new = sorted(two_videos.iterdir())
    Library(progress=False).index(old)
    shutil.copytree(home, before := home.with_name(f"{home.name}-before"))
    for number in count():
        shutil.rmtree(home), shutil.copytree(before, home)
        summary = found = None
        with failing_call(number, home) as failed:
            if command == "index":
                summary = Library(progress=False).index(two_videos)
            else:
                found = vidspan.find("blue", new, progress=False)
        if not failed:
            break
        library, stored = Library(progress=False), len(list(home.rglob("picture-*.safetensors")))
        if summary:
            claimed = summary.encoded + summary.recognised + summary.unchanged
            assert claimed <= len(library.videos()) <= stored, failed
            assert claimed + len(summary.skipped) == 2, failed
        assert found is None or [moment.end for moment in found] == [3], failed
        assert library.index(two_videos).encoded == 2 - stored <= 1, failed
        assert [m.end for colour in ("red", "blue") for m in library.search(colour)] == [8, 3]
    assert number > 30


def test_no_failed_call_makes_prune_remove_too_much_or_forget_claim_too_much(two_videos, home):
    Library(progress=False).index(two_videos)
    shutil.copytree(home, before := home.with_name(f"{home.name}-before"))
    (two_videos / "b.mp4").unlink()
    for command in (Library.prune, lambda library: library.forget(two_videos / "b.mp4")):
        for number in count():
            shutil.rmtree(home), shutil.copytree(before, home)
            has_ended = False
            with failing_call(number, home) as failed:
                command(Library())
                has_ended = True
            if not failed:
                break
            assert [moment.end for moment in Library().search("red")] == [8], failed
            if has_ended and command is not Library.prune:
                assert len(list(home.rglob("picture-*.safetensors"))) == 1, failed
            Library().prune()
            assert len(list(home.rglob("picture-*.safetensors"))) == 1, failed
        assert number > 20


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
