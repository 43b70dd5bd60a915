"""A recorder's files are searched as the one recording that they are."""

import json
import os
from pathlib import Path

import pytest

import vidspan
from support.cameras import camera, in_pieces, walking
from support.videos import COLOURS
from vidspan import VidspanWarning
from vidspan.core.tracks import Kind
from vidspan.media.container import probe_duration

NUMBERED = ["08.mp4", "09.mp4", "10.mp4", "11.mp4"]


@pytest.fixture
def record(tmp_path, by_tracks, detector):
    """Red crosses from 6 to 26 s, in four files of 10 s."""
    detector.kinds = {COLOURS["red"]: Kind.PERSON}

    def write(names, **scene):
        frames = camera(40, walking("red", 6, 26), **scene)
        return in_pieces(frames, [tmp_path / "cam" / name for name in names])

    return write


def crossed(folder, **options):
    """The names of the files of each moment in which red moves."""
    found = vidspan.find("red", folder, moving="right", min_score=0, top=20, **options)
    return sorted([Path(part.video).name for part in m.parts or [m]] for m in found)


def test_a_moment_crosses_the_files_and_its_own_span_is_true(record, tmp_path):
    files = record(NUMBERED)
    for options in ({}, {"all": True}, {"moving": "right"}):
        (moment,) = vidspan.find("red", tmp_path / "cam", **options)
        assert [part.video for part in moment.parts] == list(map(str, files[:3]))
        ends = [time for part in moment.parts for time in part[1:]]
        assert ends == pytest.approx([6, 10, 0, 10, 0, 6], abs=1)
        assert (moment.video, moment.start, moment.end) in moment.parts
        assert moment.start <= moment.peak < moment.end


@pytest.mark.parametrize(
    "names",
    [
        [f"ch1_20240531_1359{s}.mp4" for s in (40, 50)] + ["ch1_20240531_140000.mp4"],
        [f"2024-05-31/{time}.mp4" for time in ("13/door/59.40", "13/door/59.50", "14/door/00.00")],
        ["1717163980.mp4", "1717163990.mp4", "1717164001.mp4"],
        ["GH010042.MP4", "GH020042.MP4", "GH030042.MP4"],
    ],
    ids=["clock", "folders by hour", "unix time", "chapters"],
)
def test_names_that_recorders_give(record, tmp_path, names):
    record(names)
    assert crossed(tmp_path / "cam") == [[Path(name).name for name in names]]


def test_two_cameras_in_one_folder_stay_apart(record, tmp_path):
    for channel in (1, 2):
        record([f"20240531_1400{s}0_{channel}.mp4" for s in range(3)], seed=channel)
    channels = [[name[-5] for name in names] for names in crossed(tmp_path / "cam")]
    assert [crossing for crossing in channels if crossing[1:]] == [["1"] * 3, ["2"] * 3]


def test_names_alone_join_nothing(record, tmp_path):
    record(["0.mp4", "1.mp4"])
    in_pieces(camera(10, walking("red", 0, 8), seed=5), [tmp_path / "cam" / "2.mp4"])
    assert crossed(tmp_path / "cam") == [["0.mp4", "1.mp4"], ["2.mp4"]]


@pytest.mark.parametrize("sign", ["a missing file", "its name's time", "its time of writing"])
def test_a_break_ends_a_recording(record, tmp_path, sign):
    names = {
        "a missing file": ["0.mp4", "1.mp4", "3.mp4"],
        "its name's time": [f"20240531_14{time}.mp4" for time in ("0000", "0010", "0050")],
    }.get(sign, ["0.mp4", "1.mp4", "2.mp4"])
    last = record(names)[-1]
    if sign == "its time of writing":
        os.utime(last, (later := last.stat().st_mtime + 600, later))
    assert crossed(tmp_path / "cam") == [names[:2], names[2:]]


def test_a_large_library_reads_the_files_round_what_it_retrieves(record, tmp_path, vector_index):
    record(NUMBERED)
    (moment,) = vidspan.find("red", tmp_path / "cam")
    assert len(moment.parts) == 3


def test_lengths_and_sequences_are_of_the_recording(record, tmp_path):
    record(NUMBERED)
    (wide,) = vidspan.find("red", tmp_path / "cam", min_length=30)
    assert sum(part.end - part.start for part in wide.parts) == pytest.approx(30)
    frames = camera(40, walking("red", 2, 8), walking("blue", 22, 28), seed=3)
    in_pieces(frames, [tmp_path / "two" / name for name in NUMBERED])
    (both,) = vidspan.find("red", tmp_path / "two", then="blue")
    assert [Path(part.video).name for part in both.parts] == NUMBERED[:3]


def test_it_is_exported_as_one_clip_also_from_json(run, record, tmp_path):
    record(NUMBERED)
    outcome = run("find", "red", tmp_path / "cam", "--json")
    (saved := tmp_path / "found.json").write_text(outcome.out)
    (parts,) = (moment["parts"] for moment in outcome.json["moments"])
    seconds = sum(part["end"] - part["start"] for part in parts)
    assert "across 3 files" in run("find", "red", tmp_path / "cam").out

    outs = [tmp_path / name for name in ("clips", "again.json", "cut.edl")]
    assert run("export", saved, *(word for out in outs for word in ("--out", out))).status == 0
    (clip,) = outs[0].iterdir()
    assert probe_duration(clip) == pytest.approx(seconds, abs=0.3)
    assert json.loads(outs[1].read_text())["moments"][0]["parts"] == parts
    assert all(name in outs[2].read_text() for name in NUMBERED[:3])

    with pytest.warns(VidspanWarning, match="encoded again"):
        (clip,) = vidspan.export(
            vidspan.find("red", tmp_path / "cam"), tmp_path / "padded", pad=1, copy=True
        )
    assert probe_duration(clip) == pytest.approx(seconds + 2, abs=0.3)
