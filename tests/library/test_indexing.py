import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import vidspan
from support.videos import restless, shots, write_video
from vidspan import VidspanError, VidspanWarning
from vidspan.library.files import drives
from vidspan.library.storage import LibraryStorage
from vidspan.library.store import stream_file

pytestmark = pytest.mark.usefixtures("colour_encoder", "settled")


def counts(summary):
    return summary.encoded, summary.recognised, summary.unchanged, summary.removed


def found(library, query="red"):
    return sorted(Path(moment.video).name for moment in library.search(query))


def statuses(library):
    return {Path(video.path).name: video.status for video in library.videos()}


def stored(home):
    return len(list(home.glob("videos/*/*/picture-*.safetensors")))


def test_only_what_is_new_or_changed_is_encoded(library, shoot):
    assert counts(library.index(shoot)) == (3, 0, 0, 0)
    assert counts(library.index(shoot)) == (0, 0, 3, 0)
    write_video(shoot / "new.mp4", shots(("yellow", 4), ("grey", 9)))
    write_video(shoot / "blue.mp4", shots(("grey", 9), ("red", 5)))
    assert found(library, "blue") == []
    assert counts(library.index(shoot)) == (2, 0, 2, 0)
    assert found(library) == ["blue.mp4", "red.mp4"]


def test_moved_renamed_and_copied_files_are_not_encoded_again(library, shoot):
    library.index(shoot)
    (shoot / "red.mp4").rename(shoot / "day 2" / "moved.mp4")
    shutil.copy(shoot / "blue.mp4", shoot / "copy.mp4")
    assert counts(library.index(shoot)) == (0, 2, 2, 1)
    assert (found(library), found(library, "blue")) == (["moved.mp4"], ["blue.mp4"])
    (shoot / "blue.mp4").unlink()
    assert found(library, "blue") == ["copy.mp4"]


def test_checking_reads_neither_videos_nor_features(library, shoot, write, monkeypatch):
    write("not a video", "shoot/bad.mp4")
    with pytest.warns(VidspanWarning):
        library.index(shoot)
    real_open = Path.open

    def open_the_folder_list(path, *arguments, **options):
        assert path.name == "folders.json"
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_the_folder_list)
    with pytest.warns(VidspanWarning, match="bad.mp4: not a video"):
        assert counts(library.index(shoot)) == (0, 0, 3, 0)


def test_a_deleted_file_leaves_the_results_at_once_and_the_store_when_pruned(library, shoot, home):
    library.index(shoot)
    (shoot / "day 2" / "green.mp4").unlink()
    assert (found(library, "green"), statuses(library)["green.mp4"]) == ([], "deleted")
    assert (library.index(shoot).removed, stored(home)) == (1, 3)
    library.prune()
    assert (stored(home), found(library)) == (2, ["red.mp4"])


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_an_unplugged_drive_keeps_its_features(library, shoot, film, home, leaves_a_mount_point):
    library.index([shoot, film])
    away = shoot.rename(shoot.with_name("away"))
    if leaves_a_mount_point:
        shoot.mkdir()
        assert counts(library.index(shoot)) == (0, 0, 0, 0)
        shoot.rmdir()
    library.prune()
    assert (found(library), statuses(library)["red.mp4"]) == (["film.mp4"], "offline")
    away.rename(shoot)
    assert (found(library), stored(home)) == (["film.mp4", "red.mp4"], 4)


def test_an_offline_video_does_not_make_each_search_read_the_rest(library, shoot, monkeypatch):
    library.index(shoot)
    (shoot / "blue.mp4").rename(shoot.with_name("away.mp4"))
    assert found(library) == ["red.mp4"]
    with monkeypatch.context() as patch:
        patch.delattr(LibraryStorage, "read")
        assert found(library, "green") == ["green.mp4"]
    (shoot / "red.mp4").rename(shoot.with_name("also away.mp4"))
    assert found(library) == []


def test_a_drive_within_the_folder_may_be_unplugged_too(library, shoot, home, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path).name == "day 2")
    library.index(shoot)
    (shoot / "day 2").rename(shoot.with_name("away"))
    assert library.index(shoot).removed == 0
    library.prune()
    assert (statuses(library)["green.mp4"], stored(home)) == ("offline", 3)


def test_a_drive_with_a_new_number_is_known_by_its_other_files(library, shoot, monkeypatch):
    library.index(shoot)
    monkeypatch.setattr(drives, "identity", lambda folder: "renumbered")
    (shoot / "red.mp4").unlink()
    assert statuses(library)["red.mp4"] == "deleted"


@pytest.mark.skipif(os.name == "nt", reason="links need rights there")
def test_hidden_files_and_links_cause_no_trouble(library, shoot, write, tmp_path):
    for name in ("._red.mp4", ".hidden/a.mp4", "$RECYCLE.BIN/a.mp4", "@eaDir/red.mp4/film.mp4"):
        write("not a video", f"shoot/{name}")
    (tmp_path / "other").mkdir()
    write_video(tmp_path / "other" / "yellow.mp4", shots(("yellow", 4), ("grey", 9)))
    write("not to be reached", "above.mp4")
    links = {"loop": ".", "up": "..", "again": "day 2", "itself": "itself", "drive": "../other"}
    for name, target in links.items():
        (shoot / name).symlink_to(target)
    assert counts(library.index(shoot)) == (4, 0, 0, 0)
    for within in (shoot, shoot / "drive"):
        assert library.search("yellow", within=within)[0].video == str(shoot / "drive/yellow.mp4")


def test_bad_files_are_named_counted_and_tried_again_when_they_change(run, shoot, write):
    write("not a video", "shoot/bad.mp4"), write("", "shoot/empty.mov")
    outcome = run("index", shoot)
    assert outcome.out == "3 videos: 3 encoded, 0 already stored, 0 unchanged. 2 skipped.\n"
    assert "empty.mov: the file is empty" in outcome.err
    assert "bad.mp4: not a video" in outcome.err
    assert run("index", shoot / "bad.mp4").status == 2
    write_video(shoot / "bad.mp4", shots(("yellow", 2)))
    summary = run("index", shoot, "--json").json
    assert (summary["encoded"], list(summary["skipped"])) == (1, [str(shoot / "empty.mov")])


def test_a_path_that_is_wrong_is_an_error_before_any_work(run, shoot, colour_encoder, tmp_path):
    assert "no such file" in run("index", shoot, tmp_path / "typo").error
    (tmp_path / "empty").mkdir()
    assert "no videos in this folder" in run("index", shoot, tmp_path / "empty").error
    assert colour_encoder.encoded == 0


def test_status_shows_what_is_stored(run, shoot, write, home):
    write("not a video", "shoot/bad.mp4")
    cut = write_video(shoot / "cut.mkv", restless(20))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    run("index", shoot)
    (shoot / "blue.mp4").unlink()
    status = run("status", "--json").json
    assert status["size"] == sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
    videos = {Path(video.pop("path")).name: video for video in status["videos"]}
    assert videos["red.mp4"].pop("size") > 500
    assert videos["red.mp4"] == {"status": "ready", "duration": 24, "lines": 0, "problem": None}
    assert (videos["bad.mp4"]["status"], videos["blue.mp4"]["status"]) == ("skipped", "deleted")
    assert "of a stated 20.0 s" in videos["cut.mkv"]["problem"]
    assert "3 videos ready" in run("status").out
    assert run("status", shoot / "day 2", "--files").out.count(".mp4") == 1


def test_forgetting_spares_the_videos_and_what_a_copy_needs(run, library, shoot, home):
    shutil.copy(shoot / "red.mp4", shoot / "day 2" / "copy.mp4")
    write_video(shoot / "day 20.mp4", shots(("yellow", 2)))
    library.index(shoot)
    assert "Forgot 2 videos" in run("forget", shoot / "day 2").err
    assert sorted(statuses(library)) == ["blue.mp4", "day 20.mp4", "red.mp4"]
    assert (stored(home), len(list(shoot.rglob("*.mp4")))) == (3, 5)
    assert "Nothing is stored" in run("forget", shoot / "day 2").error
    shutil.rmtree(shoot)
    assert (library.forget(shoot), stored(home)) == (3, 0)


def test_pruning_keeps_features_that_were_made_for_other_commands(run, film, home, tmp_path):
    run("extract", film, "--out", tmp_path / "out")
    assert (run("prune").status, stored(home)) == (0, 1)
    film.unlink()
    assert (run("prune").status, stored(home)) == (0, 0)


@pytest.mark.skipif(os.name != "posix", reason="other systems have no such names")
def test_a_name_need_not_be_unicode(library, shoot, write):
    odd = (shoot / "red.mp4").rename(shoot / os.fsdecode(b"caf\xe9 '\"%_.mp4"))
    write("not a video", os.fsdecode(b"shoot/b\xe4d.mp4"))
    for _ in range(2):
        with pytest.warns(VidspanWarning, match="not a video"):
            library.index(shoot)
    assert library.search("red")[0].video == str(odd)


@pytest.mark.parametrize("quality", [None, "best"])
def test_a_damaged_feature_file_is_left_out_and_then_recomputed(library, shoot, home, quality):
    library.index(shoot, quality=quality)
    files = home.glob("videos/*/*/picture-*.safetensors")
    (file,) = (path for path in files if stream_file.read(path).arrays["edges"][-1] == 24)
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.warns(VidspanWarning, match="red.mp4: its stored features are damaged"):
        assert found(library, "blue") == ["blue.mp4"]
    with pytest.warns(VidspanWarning, match="recomputed"):
        assert library.index(shoot).encoded == 1
    assert (found(library), stored(home)) == (["red.mp4"], 3)
    file.unlink()
    assert library.index(shoot).encoded == 1


def test_a_damaged_catalogue_costs_no_encoding(library, shoot, home):
    library.index(shoot)
    (home / "catalogue.sqlite").write_bytes(b"damaged" * 1000)
    with pytest.warns(VidspanWarning, match="recreated"):
        library.prune()
    assert counts(library.index(shoot)) == (0, 3, 0, 0)


def test_a_later_releases_catalogue_is_left_alone(library, shoot, home):
    library.index(shoot)
    with closing(sqlite3.connect(file := home / "catalogue.sqlite")) as database:
        database.execute("PRAGMA user_version = 9")
        database.execute("PRAGMA application_id = 9")  # every migration writes both
    before = file.read_bytes()
    with pytest.raises(VidspanError, match=r"version 9.*Upgrade"):
        library.index(shoot)
    assert file.read_bytes() == before


def test_a_read_only_home_is_searched_and_new_videos_too(shoot, film, home, monkeypatch):
    vidspan.find("red", shoot)
    before, connect = sorted(home.rglob("*.safetensors")), sqlite3.connect

    def read_only(file, *arguments, **settings):
        address = f"file:{file}?mode={'ro' if home in file.parents else 'rwc'}"
        return connect(address, *arguments, uri=True, **settings)

    def refuse(descriptor):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(sqlite3, "connect", read_only)
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.warns(VidspanWarning, match="encoded each time"):
        assert len(vidspan.find("red", [shoot, film])) == 2
    assert sorted(home.rglob("*.safetensors")) == before
