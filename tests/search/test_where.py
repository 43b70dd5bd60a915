"""`--zone`, `--moving`, and a picture of one thing."""

import numpy as np
import pytest
from PIL import Image

import vidspan
from support.cameras import RATE, camera, walking
from support.videos import COLOURS, flat, write_video
from vidspan import VidspanError, VidspanWarning
from vidspan.core.tracks import Kind, Track
from vidspan.search.where import DIRECTIONS, Where

pytestmark = pytest.mark.usefixtures("colour_encoder")


@pytest.fixture
def path(tmp_path, detector):
    """Red goes right and later left. Green goes right beside the second of those."""
    detector.kinds = {COLOURS["red"]: Kind.PERSON, COLOURS["green"]: Kind.PERSON}
    events = walking("red", 4, 12), walking("red", 22, 30, "left"), walking("green", 24, 32)
    return write_video(tmp_path / "path.mp4", camera(50, *events), rate=RATE)


def spans(moments):
    return pytest.approx(np.array(sorted((m.start, m.end) for m in moments)), abs=0.9)


def test_a_direction_keeps_the_tracks_that_go_that_way(run, path):
    assert spans(vidspan.find("red", path, moving="left", min_score=0)) == [[22, 30]]
    assert spans(vidspan.find("red", path, moving="RIGHT", min_score=0)) == [[4, 12], [24, 32]]
    assert run("find", "red", path, "--moving", "up", "--min-score", 0).status == 1


def test_a_zone_gives_each_stay_in_it(run, path):
    found = vidspan.find("red", path, zone=(0, 0, 0.5, 1), min_score=0)
    assert spans(found) == [[4, 8], [24, 28], [26, 30]]
    assert max(moment.region[2] for moment in found) < 0.6
    both = run(
        "find", "red", path, "--zone", "0,0,.5,1", "--moving", "left", "--min-score", 0, "--json"
    ).json
    assert [round(moment["start"]) for moment in both["moments"]] == [26]


def test_a_picture_of_one_thing_finds_its_tracks_first(path, tmp_path):
    (crop := flat("grey", (60, 84)))[6:78, 18:42] = COLOURS["red"]
    Image.fromarray(crop).save(picture := tmp_path / "crop.png")
    assert spans(vidspan.find(None, path, image=picture, top=2)) == [[4, 12], [22, 30]]


def test_footage_without_tracks_says_so(film):
    with pytest.warns(VidspanWarning, match="still camera"):
        assert vidspan.find("red", film, moving="left") == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"zone": "0,0,1"}, "fractions of the frame"),
        ({"zone": "0,0,640,480"}, "fractions of the frame"),
        ({"zone": (0.5, 0, 0.5, 1)}, "fractions of the frame"),
        ({"zone": "nan,0,1,1"}, "fractions of the frame"),
        ({"zone": 3}, "fractions of the frame"),
        ({"moving": "north"}, "Try: left"),
        ({"moving": "left", "match": "said"}, "Leave out --match"),
    ],
)
def test_bad_values_fail_before_encoding(film, colour_encoder, options, cause):
    with pytest.raises(VidspanError, match=cause):
        vidspan.find("red", film, **options)
    assert colour_encoder.encoded == 0


@pytest.mark.parametrize(
    ("boxes", "ways"),
    [
        ([(0.1, 0.1, 0.2, 0.2), (0.7, 0.7, 0.8, 0.8)], {"right", "down"}),
        ([(0.4, 0.6, 0.6, 0.9), (0.45, 0.1, 0.55, 0.25)], {"up", "away"}),
        ([(0.45, 0.4, 0.55, 0.6), (0.4, 0.3, 0.6, 0.7)], {"closer"}),
        ([(0.4, 0.0, 0.5, 0.02), (0.4, 0.0, 0.5, 0.2), (0.4, 0.6, 0.5, 0.8)], {"down"}),
        ([(0.4, 0.3, 0.5, 0.7), (0.45, 0.3, 0.55, 0.7)] * 4, set()),
    ],
    ids=["diagonal", "receding", "approaching", "entering", "swaying"],
)
def test_what_each_direction_means(boxes, ways):
    track = Track(np.linspace(0, 6, len(boxes)), np.array(boxes))
    assert {way for way in DIRECTIONS if len(Where(moving=way).stretches(track, 0, 6))} == ways
