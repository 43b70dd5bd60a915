import hashlib
import json
import shutil
from itertools import count

import pytest

from support.faults import failing_call
from vidspan import VidspanError, VidspanWarning
from vidspan.core.errors import ConflictError
from vidspan.datasets.annotations.labels import Entry
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.library import label_file
from vidspan.library.labels import Label, Labels, labels_in

RAIN = Entry("ab", "rain", "a.mp4", 30.0)


@pytest.fixture(params=["small", "large"])
def file(request, tmp_path, monkeypatch):
    monkeypatch.setattr(label_file, "_SMALL", 200 if request.param == "small" else 0)
    Labels(path := tmp_path / "labels" / "labels.jsonl").change(
        None, Label(RAIN, "accept", (1.0, 2.0))
    )
    return path


def said(labels):
    return [(label.verdict, *label.span) for e in labels.entries() for label in labels_in(e)]


def test_two_servers_and_training_see_the_same_labels(file):
    one, other = Labels(file), Labels(file)
    one.change(None, second := Label(RAIN, "accept", (1.2, 2.1)))
    other.change(None, Label(RAIN, "reject", (1.0, 1.5)))
    other.change(second.id, Label(RAIN, "accept", (5.0, 6.0)))
    assert said(one) == said(other) == [("accept", 1, 2), ("accept", 5, 6), ("reject", 1, 1.5)]
    assert [example.windows.tolist() for example in read_annotations(file)] == [[[1, 2], [5, 6]]]
    with pytest.raises(ConflictError, match="changed or deleted elsewhere"):
        one.change(second.id, None)
    one.tidy()
    (line,) = file.read_text().splitlines()
    assert (json.loads(line)["vidspan_labels"], said(other)) == (2, said(one))


def test_a_rejection_is_not_a_verdict_on_the_whole_video(file):
    labels, snow, hail = Labels(file), *(Entry("ab", q, "a.mp4", 30.0) for q in ("snow", "hail"))
    labels.change(None, Label(snow, "reject", (3.0, 4.0)))
    labels.change(None, Label(hail, "absent", (0.0, 30.0)))
    _, rejected, absent = read_annotations(file)
    assert (rejected.windows, rejected.rejected.tolist()) == (None, [[3, 4]])
    assert (absent.windows.shape, absent.rejected) == ((0, 2), None)
    with pytest.raises(ConflictError, match="says a match at 1 s"):
        labels.change(None, Label(RAIN, "absent", (0.0, 30.0)))


def test_a_deleted_label_is_gone_for_every_reader(file):
    (labels := Labels(file)).change(None, Label(Entry("cd", "sun", "b.mp4", 9.0), "accept", (1, 2)))
    labels.change(Label(RAIN, "accept", (1, 2)).id, None)
    assert [e.query for e in (*Labels(file).entries(), *read_annotations(file))] == ["sun", "sun"]


def test_no_failed_call_loses_a_label_or_confirms_one_falsely(file):
    shutil.copy(file, before := file.with_name("before"))
    for number in count():
        shutil.copy(before, file)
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


def test_a_save_that_a_crash_cut_off_costs_no_other(file):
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
    assert Labels(file).entries()[0].others == {"note": "é"}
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
    file.write_text(file.read_text() + other.read_text())
    assert said(Labels(file)) == [("accept", 1, 2), ("accept", 5, 6)]


def test_saving_keeps_the_files_permissions(file):
    file.chmod(0o600)
    (labels := Labels(file)).change(None, Label(RAIN, "accept", (5.0, 6.0))), labels.tidy()
    assert (file.stat().st_mode & 0o777, len(said(labels))) == (0o600, 2)


def test_a_save_to_a_large_file_only_adds_a_line(tmp_path):
    entries = (Entry("ab", f"query {n}", "a.mp4", 30.0, ((1.0, 2.0),)) for n in range(300))
    (file := tmp_path / "labels.jsonl").write_text(
        "".join(json.dumps(e.record()) + "\n" for e in entries)
    )
    before, inode = file.read_text(), file.stat().st_ino
    Labels(file).change(None, Label(Entry("ab", "query 7", "a.mp4", 30.0), "accept", (5.0, 6.0)))
    assert (file.read_text().removeprefix(before).count("\n"), file.stat().st_ino) == (1, inode)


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
