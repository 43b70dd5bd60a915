import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest

from support.faults import failing_call
from support.waiting import eventually
from vidspan import VidspanError, VidspanWarning
from vidspan.core.errors import ConflictError
from vidspan.datasets.annotations.labels import Entry
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.library import label_database
from vidspan.library.labels import Label, Labels, labels_in

RAIN = Entry("ab", "rain", "a.mp4", 30.0)


@pytest.fixture(params=["small", "large"])
def file(request, tmp_path, monkeypatch):
    """A large file is exported after a save, and here only when a test asks for that."""
    path = tmp_path / "labels" / "labels.jsonl"
    Labels(path).change(None, Label(RAIN, "accept", (1.0, 2.0)))
    if request.param == "large":
        monkeypatch.setattr(label_database, "_MOST_EXPORTED_AT_ONCE", 0)
        monkeypatch.setattr(label_database.threading.Timer, "start", lambda timer: None)
    return path


def database_of(file):
    return file.with_name("labels.jsonl.sqlite")


def exported(file):
    Labels(file).export()
    return read_annotations(file)


def said(labels):
    return [(label.verdict, *label.span) for e in labels.entries() for label in labels_in(e)]


def test_two_servers_and_training_see_the_same_labels(file):
    one, other = Labels(file), Labels(file)
    one.change(None, second := Label(RAIN, "accept", (1.2, 2.1)))
    other.change(None, Label(RAIN, "reject", (1.0, 1.5)))
    other.change(second.id, Label(RAIN, "accept", (5.0, 6.0)))
    assert said(one) == said(other) == [("accept", 1, 2), ("accept", 5, 6), ("reject", 1, 1.5)]
    assert [example.windows.tolist() for example in exported(file)] == [[[1, 2], [5, 6]]]
    with pytest.raises(ConflictError, match="changed or deleted elsewhere"):
        one.change(second.id, None)
    (line,) = file.read_text().splitlines()
    assert (json.loads(line)["vidspan_labels"], said(other)) == (2, said(one))


def test_a_rejection_is_not_a_verdict_on_the_whole_video(file):
    labels, snow, hail = Labels(file), *(Entry("ab", q, "a.mp4", 30.0) for q in ("snow", "hail"))
    labels.change(None, Label(snow, "reject", (3.0, 4.0)))
    labels.change(None, Label(hail, "absent", (0.0, 30.0)))
    _, rejected, absent = exported(file)
    assert (rejected.windows, rejected.rejected.tolist()) == (None, [[3, 4]])
    assert (absent.windows.shape, absent.rejected) == ((0, 2), None)
    with pytest.raises(ConflictError, match="says a match at 1 s"):
        labels.change(None, Label(RAIN, "absent", (0.0, 30.0)))


def test_a_deleted_label_is_gone_for_every_reader(file):
    (labels := Labels(file)).change(None, Label(Entry("cd", "sun", "b.mp4", 9.0), "accept", (1, 2)))
    labels.change(Label(RAIN, "accept", (1, 2)).id, None)
    assert [e.query for e in (*Labels(file).entries(), *exported(file))] == ["sun", "sun"]


def test_no_failed_call_loses_a_label_or_confirms_one_falsely(file):
    shutil.copytree(file.parent, before := file.parent.with_name("before"))
    for number in count():
        shutil.copytree(before, file.parent, dirs_exist_ok=True)
        labels, is_confirmed = Labels(file), False
        with failing_call(number, file.parent) as failed:
            labels.change(None, Label(RAIN, "accept", (5.0, 6.0)))
            is_confirmed = True
        if not failed:
            break
        assert said(labels) == said(Labels(file)), failed
        assert (
            said(labels)[: 1 + is_confirmed]
            == [("accept", 1, 2), ("accept", 5, 6)][: 1 + is_confirmed]
        )
        labels.change(None, Label(RAIN, "accept", (5.0, 6.0)))
        assert len(said(labels)) == 2, failed
    assert number > 5


def test_an_earlier_releases_save_that_a_crash_cut_off_costs_no_other(file):
    file.write_text(file.read_text() * 2 + file.read_text()[:50])
    with pytest.warns(VidspanWarning, match="last line is unfinished"):
        assert len(read_annotations(file)) == 1
    with pytest.warns(VidspanWarning, match="last line is unfinished"):
        Labels(file).change(None, Label(RAIN, "accept", (5.0, 6.0)))
    assert said(Labels(file)) == [("accept", 1, 2), ("accept", 5, 6)]


def test_edits_by_hand_are_kept_and_a_mistake_is_not_overwritten(file):
    (labels := Labels(file)).entries()
    file.write_text(
        file.read_text().replace("2.0", "2.5").replace("{", '{"note": "é", ').strip(), "utf-8-sig"
    )
    labels.change(None, Label(RAIN, "accept", (5.0, 6.0)))
    assert said(Labels(file)) == [("accept", 1, 2.5), ("accept", 5, 6)]
    labels.export()
    assert json.loads(file.read_text())["note"] == "é"
    file.write_text(broken := file.read_text().replace("2.5", "2,5").strip())
    with pytest.raises(VidspanError, match="line 1"):
        labels.change(None, Label(RAIN, "accept", (7.0, 8.0)))
    assert file.read_text() == broken


def test_labels_in_another_encoding_are_refused_and_not_guessed_at(file):
    file.write_bytes(saved := file.read_text().replace("rain", "caf\xe9").encode("cp1252"))
    for read in (
        read_annotations,
        lambda path: Labels(path).change(None, Label(RAIN, "accept", (5.0, 6.0))),
    ):
        with pytest.raises(VidspanError, match="line 1: this is not UTF-8"):
            read(file)
    assert file.read_bytes() == saved


def test_two_files_that_are_joined_keep_both_their_labels(file, tmp_path):
    Labels(other := tmp_path / "other.jsonl").change(None, Label(RAIN, "accept", (5.0, 6.0)))
    Labels(other).export()
    file.write_text(file.read_text() + other.read_text())
    assert said(Labels(file)) == [("accept", 1, 2), ("accept", 5, 6)]


@pytest.mark.parametrize("mode", [0o600, 0o660])
def test_the_database_is_as_private_as_the_user_made_the_export(file, mode):
    assert {path.stat().st_mode & 0o777 for path in file.parent.iterdir()} == {0o600}
    file.chmod(mode)
    (labels := Labels(file)).change(None, Label(RAIN, "accept", (5.0, 6.0)))
    labels.export()
    assert [path.stat().st_mode & 0o777 for path in file.parent.iterdir()] == [mode, mode]


def test_an_earlier_releases_log_is_only_read_until_the_first_change_migrates_it(tmp_path):
    snow = Entry("ab", "snow", "a.mp4", 30.0, accepted=((3.0, 4.0),))
    log = [
        replace(RAIN, accepted=((1.0, 2.0),)).record(),
        snow.record(),
        replace(RAIN, accepted=((1.0, 2.5),)).record() | {"replaces": True},
        replace(snow, accepted=()).record() | {"replaces": True},
    ]
    (file := tmp_path / "labels.jsonl").write_text("".join(json.dumps(x) + "\n" for x in log))
    (labels := Labels(file)).export()
    assert (said(labels), list(tmp_path.iterdir())) == ([("accept", 1, 2.5)], [file])

    labels.change(None, Label(RAIN, "reject", (5.0, 6.0)))
    assert len(file.read_text().splitlines()) == 1
    file.unlink()
    assert said(Labels(file)) == [("accept", 1, 2.5), ("reject", 5, 6)]
    assert [example.windows.tolist() for example in exported(file)] == [[[1, 2.5]]]


def test_a_save_that_is_not_exported_yet_outlasts_an_edit_by_hand(file):
    Labels(file).change(None, Label(Entry("cd", "sun", "b.mp4", 9.0), "accept", (7.0, 8.0)))
    file.write_text(file.read_text().replace("2.0", "2.25"))
    assert sorted(said(Labels(file))) == [("accept", 1, 2.25), ("accept", 7, 8)]


def test_a_line_that_is_deleted_by_hand_is_gone(file):
    (labels := Labels(file)).change(None, Label(Entry("cd", "sun", "b.mp4", 9.0), "accept", (7, 8)))
    labels.export()
    file.write_text(file.read_text().splitlines()[1])
    assert said(labels) == said(Labels(file)) == [("accept", 7, 8)]


def test_a_large_file_is_exported_soon_after_a_save(tmp_path):
    entries = (Entry("ab", f"query {n}", "a.mp4", 30.0, ((1.0, 2.0),)) for n in range(1200))
    file = tmp_path / "labels.jsonl"
    file.write_text("".join(json.dumps(entry.record()) + "\n" for entry in entries))
    Labels(file).change(None, Label(RAIN, "accept", (5.0, 6.0)))
    eventually(lambda: len(read_annotations(file)) == 1201)


def test_a_later_releases_database_is_refused_and_left_alone(file):
    with closing(sqlite3.connect(database_of(file))) as database:
        database.execute("PRAGMA user_version = 2")
    before = database_of(file).read_bytes()
    with pytest.raises(VidspanError, match=r"format version is 2\. Upgrade"):
        Labels(file).change(None, Label(RAIN, "accept", (5.0, 6.0)))
    assert database_of(file).read_bytes() == before


def test_a_damaged_database_is_rebuilt_from_the_export_once_it_is_deleted(file):
    database_of(file).write_bytes(b"damaged" * 1000)
    with pytest.raises(VidspanError, match=r"labels\.jsonl\.sqlite: the labels cannot be read"):
        Labels(file).entries()
    database_of(file).unlink()
    assert said(Labels(file)) == [("accept", 1, 2)]


def test_an_export_leaves_out_other_footage_that_took_a_labelled_videos_name(run, shoot, tmp_path):
    labels = Labels(tmp_path / "labels.jsonl")
    for video in (shoot / "red.mp4", shoot / "blue.mp4"):
        content = hashlib.sha256(video.read_bytes()).hexdigest()
        labels.change(
            None, Label(Entry(content, video.stem, str(video), 16.0), "accept", (1.0, 2.0))
        )
    (shoot / "blue.mp4").replace(shoot / "red.mp4")
    outcome = run("export", labels.file, "--out", out := tmp_path / "a.json")
    assert "gone or changed: 'red.mp4'" in outcome.err
    assert json.loads(out.read_text())["query"] == "blue"
