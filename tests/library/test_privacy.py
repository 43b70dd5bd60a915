"""A store is its owner's alone, unless it is shared on purpose."""

import os
import stat
import sys

import pytest

from vidspan import Library, VidspanError, VidspanWarning
from vidspan.datasets.annotations.labels import Entry
from vidspan.library.indexing import cluster
from vidspan.library.labels import Label, Labels
from vidspan.library.store.privacy import standard_home

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="it has no modes"),
    pytest.mark.usefixtures("colour_encoder", "settled", "usual_umask"),
]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def modes(folder):
    return {path: mode(path) for path in [folder, *folder.rglob("*")]}


def readable_by_others(folder):
    """The names of the files with content that another account can reach and read."""
    if not mode(folder) & 0o011:
        return []
    names = []
    for path in folder.iterdir():
        if path.is_dir():
            names += readable_by_others(path)
        elif mode(path) & 0o044 and path.stat().st_size:
            names.append(path.name)
    return sorted(names)


def open_up(folder):
    for path in modes(folder):
        path.chmod(0o755 if path.is_dir() else 0o644)


def add_label(file):
    Labels(file).change(None, Label(Entry("ab", "rain", "a.mp4", 30.0), "accept", (1.0, 2.0)))


@pytest.fixture
def old_store(library, shoot, home):
    library.index(shoot)
    add_label(home / "labels.jsonl")
    (home / "uploads").mkdir()
    (home / "uploads" / "holiday.mp4").write_text("a video")
    open_up(home)
    return home


def test_a_new_store_is_private(shoot, tmp_path):
    home = tmp_path / "new" / "store"
    Library(home, progress=False).index(shoot)
    assert (mode(home), mode(home / "catalogue.sqlite")) == (0o700, 0o600)


@pytest.mark.parametrize("command", ["status", "find", "prune", "extract", "export"])
def test_any_command_closes_an_old_store(run, old_store, film, tmp_path, command):
    arguments = {
        "find": ["red"],
        "extract": [film, "--out", tmp_path / "features"],
        "export": [film, "--span", 1, 2, "--out", tmp_path / "a.csv"],
    }
    assert run(command, *arguments.get(command, [])).status == 0
    assert (mode(old_store), mode(old_store / "catalogue.sqlite")) == (0o700, 0o600)


def test_a_store_behind_a_link_is_closed(old_store, tmp_path):
    (tmp_path / "link").symlink_to(old_store)
    Library(tmp_path / "link")
    assert mode(old_store) == 0o700


def test_the_standard_folder_is_closed_whatever_it_holds(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    standard_home().mkdir(parents=True)
    (standard_home() / "labels.bak").touch()
    Library(standard_home())
    assert mode(standard_home()) == 0o700


def test_a_shared_store_stays_as_its_owner_set_it(run, old_store, film):
    (old_store / ".shared").touch()
    before = modes(old_store)
    (old_store / "labels.jsonl").unlink()
    run("index", film)
    add_label(old_store / "labels.jsonl")
    assert before.items() <= modes(old_store).items()


def test_a_read_only_store_is_not_changed(old_store, tmp_path):
    old_store.chmod(0o555)
    before = modes(old_store)
    assert Library(tmp_path / "mine", stores=old_store, progress=False).search("red")
    assert modes(old_store) == before


def test_another_accounts_store_is_not_changed(old_store, tmp_path, monkeypatch):
    old_store.chmod(0o777)
    before = modes(old_store)
    monkeypatch.setattr(os, "geteuid", lambda: old_store.stat().st_uid + 1)
    assert Library(tmp_path / "mine", stores=old_store, progress=False).search("red")
    assert modes(old_store) == before


@pytest.mark.usefixtures("vector_index")
@pytest.mark.parametrize("folder_mode", [0o755, 0o1777])
def test_in_a_general_folder_only_the_store_is_closed(home, shoot, folder_mode):
    (home / "notes.txt").write_text("for everyone")
    home.chmod(folder_mode)
    Library(progress=False).index(shoot)
    add_label(home / "labels.jsonl")
    assert (mode(home), readable_by_others(home)) == (folder_mode, ["notes.txt"])

    open_up(home)
    Library()
    assert (mode(home), readable_by_others(home)) == (0o755, ["notes.txt"])


def test_the_users_own_folders_with_a_stores_names_are_left_alone(home):
    for name in ("videos", "scratch", "index", "models"):
        (home / name / "thesis").mkdir(parents=True)
        (home / name / "thesis" / "draft.txt").write_text("precious")
    home.chmod(0o755)
    before = modes(home)
    with pytest.warns(VidspanWarning, match="videos, index, scratch, models.*a folder of its own"):
        Library().prune()
    assert before.items() <= modes(home).items()
    assert [path.name for path in (home / "index").iterdir()] == ["thesis"]


def test_a_labels_file_outside_the_store_starts_private_and_keeps_a_chosen_mode(tmp_path):
    add_label(file := tmp_path / "labels.jsonl")
    assert mode(file) == 0o600
    file.chmod(0o664)
    add_label(file)
    assert mode(file) == 0o664


def test_a_worker_that_is_shut_out_says_how_to_share(home, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    error, _ = cluster._on_worker(None, home / ".a.token", cores=1)
    assert ".shared" in str(error)


def test_prune_leaves_the_users_own_files_in_a_folder_with_other_uses(tmp_path):
    own = [tmp_path / name for name in (".github.token", ".notes.tmp", "videos/20/2019/a.mp4")]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        os.utime(file, (1, 1))
    Library(tmp_path).prune()
    assert all(file.exists() for file in own)


def test_a_store_that_is_closed_to_this_account_says_how_to_share_it(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(VidspanError, match=r"may not read this store.*\.shared"):
        Library(stores=[tmp_path])
