"""Every result says what it did not cover."""

import os
import pickle
import shutil

import pytest

import vidspan
from support.videos import shots, subtitles, write_video
from vidspan import Library, VidspanWarning
from vidspan.search import coverage

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


def causes(notes):
    return [note.partition(". ")[0] for note in notes]


def truncated(path):
    write_video(path, shots(("blue", 20)), container_options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[:-900])
    return path


def test_a_whole_answer_has_no_notes_and_a_deleted_video_is_no_gap(library, shoot, run):
    assert vidspan.find("red", shoot).notes == []
    (shoot / "blue.mp4").unlink()
    assert library.search("red").notes == run("find", "red", "--json").json["notes"] == []


def test_what_was_left_out_is_counted_and_named(library, shoot, run):
    library.index(shoot)
    shutil.move(shoot / "day 2", shoot.parent / "unplugged")
    write_video(shoot / "blue.mp4", shots(("blue", 9)))
    for name in ("a.mp4", "b.mp4"):
        write_video(shoot / name, shots(("red", 2)))
    (shoot / "empty.mp4").touch()
    expected = [
        f"1 video was not searched (offline): {shoot}/day 2/green.mp4",
        f"1 video was not searched (changed since indexing): {shoot}/blue.mp4",
        f"2 videos were not searched (not indexed yet): {shoot}/a.mp4, {shoot}/b.mp4",
        f"1 video was not searched (unusable): {shoot}/empty.mp4",
    ]
    for settings in ({}, {"all": True}, {"within": shoot}):
        assert causes(library.search("red", **settings).notes) == expected
    found = library.search("green")
    assert (found, causes(pickle.loads(pickle.dumps(found)).notes)) == ([], expected)
    assert causes(run("find", "green").err.splitlines()[:-1]) == expected
    assert causes(run("find", "red", "--json").json["notes"]) == expected
    assert library.search("red", within=shoot / "red.mp4").notes == []
    with pytest.warns(VidspanWarning, match="empty.mp4"):
        skipped, offline = vidspan.find("red", shoot).notes
    assert (skipped.startswith("Skipped"), causes([offline])) == (True, expected[:1])


def test_each_query_of_a_batch_has_its_own_notes(run, shoot, write):
    queries = write("red\nblue without red\n", "queries.txt")
    first, second = run("find", "--queries", queries, shoot, "--json").out.splitlines()
    assert ('"notes": []' in first, "--not" in second) == (True, True)


def test_an_offline_video_is_no_gap_if_a_copy_is_searched(library, shoot):
    shutil.copy(shoot / "day 2" / "green.mp4", shoot.parent)
    library.index([shoot, shoot.parent / "green.mp4"])
    shutil.rmtree(shoot / "day 2")
    found = library.search("green")
    assert (len(found), found.notes) == (1, [])


@pytest.mark.parametrize("is_another_store", [False, True])
def test_a_file_that_was_only_touched_is_searched(library, shoot, tmp_path, is_another_store):
    library.index(shoot)
    os.utime(shoot / "red.mp4", (1, 1))
    library.prune()
    assert [video.status for video in library.videos()] == ["ready"] * 3
    if is_another_store:
        library = Library(tmp_path / "second", stores=[library.home], progress=False)
    found = library.search("red")
    assert ([moment.video for moment in found], found.notes) == ([str(shoot / "red.mp4")], [])


def test_a_change_that_keeps_the_size_is_no_touch(library, shoot):
    library.index(shoot)
    (shoot / "red.mp4").write_bytes((shoot / "red.mp4").read_bytes()[::-1])
    found = library.search("red")
    assert found == []
    assert "changed since indexing" in found.notes[0]


def test_every_search_of_a_truncated_video_says_so(library, shoot):
    library.index([shoot, truncated(shoot / "cut.mp4")])
    for search in (lambda: library.search("red"), lambda: vidspan.find("red", shoot)):
        with pytest.warns(VidspanWarning, match="cut.mp4: it ends at"):
            (note,) = search().notes
        assert "cut.mp4: it ends at" in note


@pytest.mark.parametrize("match", ["said", "both", "any"])
def test_videos_without_the_stream_are_named(library, shoot, match):
    subtitles(shoot / "red.srt", (1, 3, "Good morning."))
    library.index(shoot)
    lack = "2 of these 3 videos lack subtitles or a transcript"
    note = causes(library.search("morning", match=match).notes)[0]
    assert note == f"{lack}: {shoot}/blue.mp4, {shoot}/day 2/green.mp4"


def test_so_is_a_video_of_which_only_the_speech_is_indexed(library, shoot, film):
    library.index(shoot)
    subtitles(film.with_suffix(".srt"), (1, 3, "Good morning."))
    vidspan.find("morning", film, match="said")
    (note,) = causes(library.search("red").notes)
    assert note == f"1 video was not searched (no frames are indexed with this encoder): {film}"


def test_many_are_counted_and_a_few_named(library, shoot):
    library.index(shoot)
    for number in range(12):
        shutil.copy(shoot / "red.mp4", shoot / f"{number:02}.mp4")
    (note,) = causes(library.search("red").notes)
    assert note.startswith("12 videos were")
    assert note.endswith("04.mp4 and 7 more")


def test_a_look_for_new_videos_that_was_cut_short_is_noted(library, shoot, monkeypatch):
    library.index(shoot)
    monkeypatch.setattr(coverage, "MAX_SCAN_SECONDS", -1)
    assert ["too large to check" in note for note in library.search("red").notes] == [True]
