"""The real OCR models, on generated slides."""

import sys

import numpy as np
import pytest

import vidspan
from support.videos import slide, write_video
from vidspan.core.features import Line
from vidspan.encoders.ocr import TextReader
from vidspan.streams.candidate import Video
from vidspan.streams.written import retriever
from vidspan.streams.written.layout import passages
from vidspan.streams.written.matching import Likeness, Phrase
from vidspan.streams.written.screen import TextLine

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")

SLIDES = [
    (0, 3.4, "Agenda"),
    (3.4, 8, "We bought a new table\nsaw for the workshop"),
    (8, 12, "Invoice INV-20931"),
    (12, 16, "Invoice INV-20932"),
]


@pytest.fixture
def talk(tmp_path):
    frames = [
        (time, slide(text, f"10:30:{int(time):02}"))
        for time in np.arange(80) / 5
        for start, end, text in SLIDES
        if start <= time < end
    ]
    return write_video(tmp_path / "talk.mp4", frames, rate=5)


def written(query, video):
    return [(m.start, m.end, m.written) for m in vidspan.find(query, video, match="written")]


def test_a_moment_lasts_while_its_text_is_shown(talk, colour_encoder):
    assert written("agenda", talk) == [(0, 3.4, "Agenda")]
    assert written("table saw", talk) == [(3.4, 8, "We bought a new table saw for the workshop")]
    assert written("INV-20931", talk) == [(8, 12, "Invoice INV-20931")]
    assert written("INV-2O931", talk) == [(8, 12, "Invoice INV-20931")]
    assert written("we purchased a new table", talk)[0][:2] == (3.4, 8)
    assert written("Marketing", talk) == written("INV-55555", talk) == written("?!", talk) == []
    assert colour_encoder.encoded == 0
    # Neither the logo nor the clock is listed again for each slide or second.
    assert written("acme", talk) == [(0, 16, "ACME")]
    assert [moment[:2] for moment in written("10:30", talk)] == [(0, 16)]
    assert written("30", talk) == []


def test_any_searches_what_is_stored_and_a_search_says_how_to_store_it(run, talk):
    assert run("find", "agenda", talk, "--match", "any").status == 1
    assert "vidspan index --read-text" in run("find", "agenda", "--match", "written").err
    assert run("index", talk, "--read-text").status == 0
    (moment,) = run("find", "agenda", "--match", "any", "--json").json["moments"]
    assert (moment["matched"], moment["written"], moment["end"]) == (["written"], "Agenda", 3.4)
    assert "written: Agenda" in run("find", "agenda", "--match", "written").out
    assert run("find", "agenda", "--match", "both").status == 1


def test_a_still_slide_is_read_once_and_an_interrupted_run_resumes(tmp_path, monkeypatch):
    frames = [(time, slide("First" if time < 20 else "Second")) for time in range(40)]
    video = write_video(tmp_path / "a.mp4", frames, rate=1)
    detect, calls = TextReader.detect, []

    def counted(reader, image):
        calls.append(image.shape)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return detect(reader, image)

    monkeypatch.setattr(TextReader, "detect", counted)
    with pytest.raises(KeyboardInterrupt):
        written("first", video)
    assert list(vidspan.Library().home.rglob("written-*.partial"))
    assert written("first", video) + written("second", video) == [
        (0, 20, "First"),
        (20, 40, "Second"),
    ]
    assert len(calls) == 4


def test_a_video_without_text_has_no_match(film):
    assert written("we bought a table", film) == []


def test_the_extra_is_named_if_it_is_missing(run, film, monkeypatch):
    monkeypatch.setitem(sys.modules, "vidspan.streams.written.tracking", None)
    assert "vidspan[ocr]" in run("index", film, "--read-text").error


@pytest.mark.parametrize(
    ("query", "text", "likeness"),
    [
        ("inv 20931", "Invoice INV-20931.", Likeness.EXACT),
        ("Muller", "Dr MÜLLER", Likeness.EXACT),
        ("1200", "$1,200 a year", Likeness.EXACT),
        ("git checkout", "$ gitcheckout main", Likeness.EXACT),
        ("東京", "今日は東京に行く", Likeness.EXACT),
        ("Kowalski", "Anna Kowa1ski", Likeness.MISREAD),
        ("Kowalski", "Anna Kowaski", Likeness.MISREAD),
        ("A1B2", "Seat AlB2", Likeness.MISREAD),
        ("INV-20931", "INV-20937", Likeness.OTHER_NUMBER),
        ("INV-20931", "INV-20977", None),
        ("Option B", "Option A", Likeness.OTHER_NUMBER),
        ("Option B", "Option", None),
        ("risks", "disks", None),
        ("art", "start", None),
        ("15", "1.5", None),
        ("the man", "eat them. An apple", None),
    ],
)
def test_matching(query, text, likeness):
    match = Phrase(query).find_in(text)
    assert (match and match.likeness) == likeness


def test_a_logo_is_one_moment_below_a_slide_with_the_same_word():
    lines = [Line(0, 40, "ACME"), Line(50, 100, "ACME"), Line(20, 30, "ACME results")]
    found = [retriever._Found(line, 0.95) for line in lines]
    moments = sorted(retriever._moments(Video("a", "a", "a", 100), found), key=lambda m: -m.score)
    assert [(moment.start, moment.end) for moment in moments] == [(20, 30), (0, 100)]


def test_columns_are_read_from_the_right():
    first, second = (0.55, 0.1, 0.61, 0.9), (0.45, 0.1, 0.51, 0.9)
    lines = [TextLine("友達と会います", second), TextLine("今日は東京駅で", first)]
    found = passages(lines, aspect=16 / 9)
    assert set(found) == {"友達と会います", "今日は東京駅で", "今日は東京駅で\n友達と会います"}
    assert found["今日は東京駅で\n友達と会います"] == pytest.approx((0.45, 0.1, 0.61, 0.9))


def test_traditional_and_simplified_chinese_find_each_other():
    assert Phrase("数据库").find_in("打開數據庫").likeness is Likeness.EXACT


def test_the_models_can_be_made_to_run_in_float32():
    (reader := TextReader()).use_float32()
    (quad,) = reader.detect(image := slide("Agenda")[64:192, :256])
    assert reader.recognise(image, quad) == "Agenda"
    for stage in (reader._ocr.text_det, reader._ocr.text_rec):
        model = stage.session.session.get_compiled_model()
        assert model.get_property("INFERENCE_PRECISION_HINT").get_type_name() == "f32"
