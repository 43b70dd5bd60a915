import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import vidspan
from support.videos import tagged
from vidspan import VidspanError, VidspanWarning
from vidspan.media.recording import read_recording

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")

APPLE = {
    "com.apple.quicktime.creationdate": "2024-05-31T23:59:50+0200",
    "creation_time": "2024-05-31T21:59:50Z",
    "com.apple.quicktime.make": "Apple",
    "com.apple.quicktime.model": "iPhone 15",
}
CANON = {"creation_time": "2024-05-31T22:30:00Z", "make": "Canon", "model": "Canon EOS R5"}
ANDROID = {"creation_time": "2024-05-31T10:00:20Z", "com.android.version": "14"}


@pytest.mark.parametrize(
    ("suffix", "tags", "expected"),
    [
        (".mp4", APPLE, ("2024-05-31T23:59:50+02:00", "Apple iPhone 15")),
        (".mp4", CANON, ("2024-05-31T22:30:00", "Canon EOS R5")),
        (".mp4", ANDROID, ("2024-05-31T10:00:00+00:00", "")),
        (
            ".mp4",
            ANDROID | {"com.samsung.android.utc_offset": "+0530"},
            ("2024-05-31T15:30:00+05:30", ""),
        ),
        (
            ".mp4",
            {"creation_time": "2024-05-31T08:00:00Z", "model": "DJI Mini4"},
            ("2024-05-31T08:00:00+00:00", "DJI Mini4"),
        ),
        (".mkv", {"creation_time": "2024-05-31T08:00:00Z"}, ("2024-05-31T08:00:00+00:00", "")),
        (".mp4", {"creation_time": "1970-01-01T00:00:05Z", "date": "2019-04-01"}, ("", "")),
        (".mp4", {"date": "about 10:30"}, ("", "")),
    ],
)
def test_a_time_has_a_zone_only_if_the_file_makes_it_certain(tmp_path, suffix, tags, expected):
    assert read_recording(tagged(tmp_path / f"a{suffix}", tags))[:2] == expected


def test_a_dji_camera_names_itself_as_the_encoder_and_writes_utc(tmp_path):
    path = tagged(tmp_path / "a.mp4", {"creation_time": "2024-05-31T08:00:00Z"})
    content = path.read_bytes()  # FFmpeg signs the file itself, whatever it is told
    signature = content[(at := content.rindex(b"Lavf")) : at + 13]
    path.write_bytes(content.replace(signature, b"DJI Action 4 "))
    assert read_recording(path)[:2] == ("2024-05-31T08:00:00+00:00", "DJI Action 4")


@pytest.fixture
def cards(tmp_path):
    (folder := tmp_path / "cards").mkdir()
    tagged(folder / "b.mp4", APPLE, ("red", 5), ("grey", 10), ("red", 5), ("grey", 8))
    tagged(folder / "a.mp4", CANON, ("grey", 8), ("red", 4), ("grey", 9))
    return folder


def found(folder, **settings):
    moments = vidspan.find("red", folder, all=True, sort="time", **settings)
    return [(Path(moment.video).stem, moment.start) for moment in moments]


def chapter(folder, number, *, stated="10:00:00", timecode=None):
    """Of a GoPro's recording. Each lasts 20 s, and is red at a time of its own."""
    tags = {"creation_time": f"2024-05-01T{stated}Z"} | ({"timecode": timecode} if timecode else {})
    colours = ("grey", 16 - 4 * number), ("red", 4), ("grey", 4 * number)
    return tagged(folder / f"GH0{number}0042.MP4", tags, *colours)


@pytest.mark.parametrize("stated", [("10:00:00",) * 3, ("10:00:00", "10:00:20", "10:00:40")])
def test_each_chapter_of_a_recording_has_its_own_time(tmp_path, stated):
    (card := tmp_path / "card").mkdir()
    for number, time in enumerate(stated, 1):
        chapter(card, number, stated=time)
    later = vidspan.find("red", card, sort="time", after="2024-05-01 10:00:20")
    assert [f"{moment.recorded:%X}" for moment in later] == ["10:00:28", "10:00:44"]


def test_a_chapter_without_those_before_it_goes_by_its_timecode(tmp_path):
    file = chapter(tmp_path, 3, stated="23:59:30", timecode="00:00:10:00")
    assert read_recording(file).started == "2024-05-02T00:00:10"


def test_a_chapter_that_was_given_the_first_ones_time_is_read_again(tmp_path):
    (card := tmp_path / "card").mkdir()
    for number in (2, 1):
        chapter(card, number)
        vidspan.Library().index(card)
    assert found(card, after="2024-05-01 10:00:20") == [("GH020042", 8)]


@pytest.mark.parametrize(("second", "count"), [("10:00:00", 1), ("10:00:24", 2)])
def test_files_that_were_recorded_at_different_times_are_no_copies(tmp_path, second, count):
    (folder := tmp_path / "camera").mkdir()
    colours = ("grey", 10), ("red", 6), ("grey", 8)
    tagged(folder / "a.mp4", {"creation_time": "2024-05-01T10:00:00Z"}, *colours)
    tagged(folder / "b.mkv", {"creation_time": f"2024-05-01T{second}Z"}, *colours)
    assert len(found(folder)) == count


def test_all_moments_in_the_order_of_recording_and_then_by_file(run, cards):
    tagged(cards / "0.mp4", {}, ("grey", 6), ("red", 4), ("grey", 7))
    assert found(cards, top=1) == [("b", 0), ("b", 15), ("a", 8), ("0", 6)]
    listed = run("find", "red", "--all", "--sort", "time", "--json").json["moments"]
    assert [(m.get("recorded"), m.get("camera")) for m in listed[1:]] == [
        ("2024-06-01T00:00:05+02:00", "Apple iPhone 15"),
        ("2024-05-31T22:30:08", "Canon EOS R5"),
        (None, None),
    ]
    assert "2024-05-31 22:30:08, Canon EOS R5" in run("find", "red", cards).out
    assert vidspan.find("red", cards, all=True) == vidspan.find("red", cards, top=9)


def test_filters_apply_to_each_moment_by_its_own_clock(cards):
    assert found(cards, after=date(2024, 6, 1)) == [("b", 15)]
    assert found(cards, before="2024-06-01") == [("b", 0), ("a", 8)]
    assert found(cards, after="2024-05-31 22:00", before="2024-05-31 23:00") == [("a", 8)]
    assert found(cards, camera="eos") == [("a", 8)]
    assert found(cards, camera="nikon") == []
    with pytest.warns(VidspanWarning, match="1 of these 2 videos state no time zone"):
        assert found(cards, after="2024-05-31T22:10Z") == [("a", 8)]


def test_videos_that_a_filter_cannot_judge_are_counted(cards):
    tagged(cards / "0.mp4", {})
    with pytest.warns(VidspanWarning, match="1 of these 3 videos .* state no recording time"):
        assert len(found(cards, after="2020-01-01")) == 3


def test_an_older_catalogue_gains_recordings_without_encoding(library, cards, colour_encoder):
    library.index(cards)
    with closing(sqlite3.connect(library.home / "catalogue.sqlite")) as db:
        db.executescript(
            """ALTER TABLE files DROP COLUMN recording; DROP INDEX files_by_content;
            ALTER TABLE files DROP COLUMN crc; ALTER TABLE streams DROP COLUMN crc;
            PRAGMA user_version = 3; PRAGMA application_id = 0"""
        )
    before, library = colour_encoder.encoded, vidspan.Library()
    with pytest.warns(VidspanWarning, match="until `vidspan index` reads"):
        assert library.search("red", camera="canon") == []
    assert (library.index(cards).unchanged, colour_encoder.encoded) == (2, before)
    assert library.search("red", camera="canon")[0].start == 8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"after": "01/02/2024"}, "Put the year first"),
        ({"after": "2024-05-31", "before": "2024-05-31"}, "start of that day"),
        ({"camera": " "}, "make or model"),
        ({"sort": "name"}, "score or time"),
    ],
)
def test_a_bad_setting(settings, cause):
    with pytest.raises(VidspanError, match=cause):
        vidspan.find("red", "nowhere", **settings)
