"""`--not`, `--then`, and a picture with a sentence."""

from pathlib import Path

import pytest
from PIL import Image

import vidspan
from support.videos import flat, shots, subtitles, write_video
from vidspan import VidspanError, VidspanWarning

pytestmark = pytest.mark.usefixtures("colour_encoder", "meanings", "settled")


def places(moments):
    return sorted((Path(moment.video).stem, moment.start, moment.end) for moment in moments)


@pytest.fixture
def stories(tmp_path):
    (folder := tmp_path / "stories").mkdir()
    for name, first, gap, second in (
        ("soon", "red", 4, "blue"),
        ("late", "red", 70, "blue"),
        ("backwards", "blue", 5, "red"),
    ):
        frames = shots(("grey", 6), (first, 4), ("grey", gap), (second, 4), ("grey", 9), rate=4)
        write_video(folder / f"{name}.mp4", frames, rate=4)
    return folder


@pytest.fixture
def flags(tmp_path):
    """Red from 6 s to 10 s, beside another colour."""

    def frames(stripe, tail):
        for time, image in shots(("grey", 6), ("red", 4), ("grey", tail)):
            if 6 <= time < 10:
                image[:, :48] = flat(stripe, (48, 64))
            yield time, image

    (folder := tmp_path / "flags").mkdir()
    for tail, stripe in enumerate(("green", "blue", "yellow"), 8):
        write_video(folder / f"{stripe}.mp4", frames(stripe, tail))
    return folder


def test_order_and_the_gap_count(run, stories):
    assert places(vidspan.find("red", stories, then="blue")) == [("soon", 6, 18)]
    assert places(vidspan.find("blue", stories, then="red", all=True)) == [("backwards", 6, 19)]
    assert vidspan.find("red", stories, then="blue", then_within=3) == []
    found = run("find", "red", stories, "--then", "blue", "--within", "1:30", "--json").json
    assert sorted(moment["end"] for moment in found["moments"]) == [18, 84]


def test_a_sequence_scores_as_its_weaker_part(stories):
    (both,) = vidspan.find("red", video := stories / "soon.mp4", then="blue")
    assert both.score == min(vidspan.find(part, video)[0].score for part in ("red", "blue"))


def test_what_is_excluded_is_left_out(run, flags):
    assert len(vidspan.find("red", flags)) == 3
    assert places(vidspan.find("red", flags, exclude="green")) == [
        ("blue", 6, 10),
        ("yellow", 6, 10),
    ]
    found = run("find", "red", flags, "--not", "green", "--not", "blue", "--json").json["moments"]
    assert [Path(moment["video"]).stem for moment in found] == ["yellow"]


def test_only_the_moment_itself_counts_for_exclusion(stories):
    assert len(vidspan.find("red", stories, exclude=["blue"])) == 3


def test_both_apply_to_speech(shoot):
    lines = (1, 3, "The budget is late."), (5, 7, "The budget is fine."), (9, 11, "Thanks, all.")
    subtitles(shoot / "red.srt", *lines)
    (fine,) = vidspan.find("budget", shoot / "red.mp4", match="said", exclude="late")
    assert fine.said == "The budget is fine."
    (both,) = vidspan.find("fine", shoot / "red.mp4", match="said", then="thanks")
    assert (both.start, both.end, both.said) == (5, 11, "The budget is fine. … Thanks, all.")


@pytest.mark.parametrize(
    ("query", "flag", "given"),
    [
        ("red but not green", "--not", {"exclude": "green"}),
        ("red WITHOUT green", "--not", {"exclude": "green"}),
        ("red, then blue", "--then", {"then": "blue"}),
    ],
)
def test_a_plain_query_gets_a_hint(shoot, query, flag, given):
    with pytest.warns(VidspanWarning, match=flag):
        assert vidspan.find(query, shoot)
    vidspan.find(query, shoot, **given)  # a warning would be an error
    assert vidspan.find("Then a red knot", shoot)


def test_a_picture_picks_among_the_sentences_matches(run, flags, tmp_path):
    for stripe in ("green", "blue"):
        (image := flat(stripe))[:, 48:] = flat("red", (48, 64))
        Image.fromarray(image).save(picture := tmp_path / "picture.png")
        found = run("find", "--image", picture, "something red", flags, "--json").json
        assert (found["query"], Path(found["moments"][0]["video"]).stem) == (
            "something red",
            stripe,
        )
    assert vidspan.find("grey", flags, image=picture)[0].start != 6
    assert "taken for the query" in run("find", "--image", picture, "red", flags).err
    assert "no such file" in run("find", "--image", picture, "flgas").error
    assert "no such file" in run("find", "--image", picture, "my clip.mp4", flags).error


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"exclude": " "}, "--not is ' '"),
        ({"exclude": [None]}, "--not is None"),
        ({"exclude": ["a"] * 21}, "limit is 20"),
        ({"then": ""}, "--then is ''"),
        ({"then_within": 5}, "--within takes"),
        ({"then": "blue", "then_within": -1}, "--within takes"),
    ],
)
def test_bad_settings_fail_before_encoding(film, colour_encoder, settings, cause):
    with pytest.raises(VidspanError, match=cause):
        vidspan.find("red", film, **settings)
    assert colour_encoder.encoded == 0
