"""The store that d05915d wrote opens whole, and nothing in it is encoded again."""

import json
import os
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import vidspan
from release.answers import DEMAFORMER_ANSWER, GREEN, RED, answer, colours, has, place, places
from release.processes import run_alone
from support.videos import shots, write_video
from vidspan import Library, VidspanWarning

pytestmark = pytest.mark.real_encoder

# Each file's name, status, duration and lines.
LISTED = [
    ("white.mp4", "ready", 3, 0),
    ("blue.mp4", "ready", 16, 2),
    ("broken.mp4", "skipped", 0, 0),
    ("green.mp4", "ready", 18, 0),
    ("red.mp4", "ready", 24, 0),
    ("talk.mp4", "ready", 11, 2),
]
# A query, a way in which it matches, and where.
SAID = [
    ("weniger geld", "words", ("blue.mp4", 5, 8)),
    ("train run late", "words", ("blue.mp4", 10, 13)),
    ("there is less money this year", "meaning", ("blue.mp4", 5, 8)),
    ("a man rides", "words", ("talk.mp4", 6, 9)),
]


def listed(library):
    return [(Path(v.path).name, v.status, v.duration, v.lines) for v in library.videos()]


def indexed_again(old):
    with pytest.warns(VidspanWarning, match="broken.mp4") as warned:
        summary = Library().index([old.videos, old.store / "uploads"])
    assert [warning.category for warning in warned].count(VidspanWarning) == 1
    assert list(summary.skipped) == [str(old.videos / "broken.mp4")]
    return summary.encoded, summary.recognised, summary.unchanged, summary.removed


def assert_whole():
    library = Library(model="similarity")
    for query, way, where in SAID:
        best = library.search(query, match="said")[0]
        assert (place(best), way in best.matched) == (where, True)
    assert places(library.search(RED, min_score=0, top=1)) == [("red.mp4", 10, 16)]
    assert places(library.search(GREEN, min_score=0, top=1)) == [("green.mp4", 11, 18)]
    assert listed(library) == LISTED


def test_it_is_listed(old):
    assert listed(Library()) == LISTED
    (broken,) = Library().videos(old.videos / "broken.mp4")
    assert isinstance(broken.problem, str)
    assert broken.problem


def test_it_is_searched_straight_from_its_catalogue(old):
    before = old.features()
    assert_whole()
    assert old.features() == before


def test_indexing_again_finds_nothing_to_do(old):
    before = old.features()
    assert indexed_again(old) == (0, 0, 5, 0)
    for quality in ("fast", "balanced"):
        assert Library().index(old.red, quality=quality).unchanged == 1
    assert Library().index(old.talk).unchanged == 1
    assert Library(model=old.demaformer).index(old.red).unchanged == 1
    assert_whole()
    assert old.features() == before


def test_the_feature_files_alone_fill_a_new_catalogue(old):
    before = old.features()
    (old.store / "catalogue.sqlite").unlink()
    for folder in ("paths", "index"):
        shutil.rmtree(old.store / folder)
    assert indexed_again(old) == (0, 5, 0, 0)
    assert_whole()
    assert old.features() == before


def test_its_audio_features_are_used(old):
    before = old.features()
    assert answer(vidspan.find(RED, old.red, model=old.demaformer)[0]) == DEMAFORMER_ANSWER
    assert old.features() == before


def test_it_tells_deleted_from_changed_from_offline(old):
    old.red.unlink()
    old.talk.write_text("changed")
    shutil.rmtree(old.store / "uploads")
    statuses = {name: status for name, status, *_ in listed(Library())}
    assert [statuses[f"{name}.mp4"] for name in ("red", "talk", "white", "blue")] == [
        "deleted",
        "changed",
        "offline",
        "ready",
    ]


def test_it_takes_new_videos_and_forgets_old_ones(old):
    library = Library()
    new = write_video(old.videos / "new.mp4", shots(("yellow", 14)))
    shutil.copy(old.blue.with_suffix(".srt"), new.with_suffix(".srt"))
    assert (library.index(new).encoded, library.forget(old.blue)) == (1, 1)
    found = library.search("weniger Geld", match="said", min_score=0)
    assert places(moment for moment in found if "words" in moment.matched) == [("new.mp4", 5, 8)]
    assert place(library.search("a man rides", match="said")[0]) == ("talk.mp4", 6, 9)


def test_pruning_keeps_what_is_in_use_and_what_only_a_note_knows(old):
    before, (partial,) = old.features(), old.store.glob("videos/*/*/*.partial")
    Library().prune()
    assert (old.features(), partial.exists()) == (before, True)
    assert (Library().forget(old.root / "unfinished"), partial.exists()) == (1, False)


def test_interrupted_encoding_goes_on(cli, old, tmp_path):
    # The first embedding is negated, which encoding from the start would undo.
    (partial,) = old.store.glob("videos/*/*/*.partial")
    with safe_open(partial, "np") as file:
        metadata = file.metadata()
    arrays, checksum = {name: array.copy() for name, array in load_file(partial).items()}, 0
    arrays["embeddings"][0] *= -1
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), checksum))
    save_file(arrays, partial, metadata | {"crc32": f"{checksum:08x}"})

    command = ["extract", old.root / "unfinished", "--quality", "balanced", "--out", tmp_path]
    assert cli(*command).status == 0
    finished = load_file(tmp_path / "long.safetensors")
    np.testing.assert_allclose(finished["embeddings"][0], arrays["embeddings"][0], atol=1e-3)
    assert {0, 5, 10, 15, 20, 25} <= set(finished["edges"].round(3))


def test_its_vector_index_serves(old):
    # Only a library of many hours has its index looked at, so the catalogue claims to be one.
    old.sql(lambda db: db.execute("UPDATE streams SET rows = 1e6 WHERE name LIKE 'picture-%'"))
    before = old.features()
    assert_whole()
    assert indexed_again(old) == (0, 0, 5, 0)
    assert_whole()
    assert old.features() == before


def test_its_labels_are_exported(cli, old, tmp_path):
    assert cli("export", old.labels, "--out", reel := tmp_path / "reel.mp4").status == 0
    assert colours(reel) == 6 * "r" + 4 * "b" + 14 * "g"


@pytest.fixture
def read_only(old):
    """Makes the store read-only, and gives the launcher of a process that is held to that."""
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("file permissions cannot be made to hold here")
    modes = {path: path.stat().st_mode for path in [old.store, *old.store.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    yield ["setpriv", "--bounding-set=-dac_override", "--"] * (os.geteuid() == 0)
    for path, mode in modes.items():
        path.chmod(mode)


def test_it_is_searched_and_indexed_while_read_only(old, read_only):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in old.store.rglob("*")}

    def printed(*arguments):
        ended = run_alone(*arguments, "--json", launcher=read_only)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    before, flags = contents(), ["--match", "both", "--model", "similarity", "--min-score", 0]
    found = printed("find", "weniger Geld", *flags)["moments"]
    assert (found[0]["video"], "words" in found[0]["matched"]) == (str(old.blue), True)
    assert any("seen" in moment["matched"] for moment in found)
    old.green.rename(old.videos / "moved.mp4")  # which the catalogue has to take in
    has(printed("index", old.videos), encoded=0, recognised=1, unchanged=3)
    assert contents() == before
