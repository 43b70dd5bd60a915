"""A search follows the verdicts on its sentence, and learns from them."""

import numpy as np
import pytest
from PIL import Image

import vidspan
from support import lookalike
from support.cameras import camera, in_pieces, walking
from support.videos import COLOURS, flat, subtitles
from vidspan import VidspanError
from vidspan.core.features import l2_normalise
from vidspan.core.progress import SILENT
from vidspan.core.spans import pairwise_iou
from vidspan.core.tracks import Kind
from vidspan.core.verdicts import Judged
from vidspan.datasets.annotations.labels import Entry


@pytest.fixture
def labels(write, library):
    """Saves the web UI's labels. Each is a video, a sentence and the entry's fields."""

    def save(*given):
        fingerprints = library._engine.storage.store.fingerprints
        entries = (
            Entry(fingerprints.of(video, SILENT), query, str(video), 1000.0, **fields)
            for video, query, fields in given
        )
        return write([entry.record() for entry in entries], "labels.jsonl")

    return save


def spans(moments):
    return [(moment.start, moment.end) for moment in moments]


def test_what_is_accepted_has_the_users_ends_and_what_is_rejected_never_returns(
    planted, labels, tmp_path
):
    library = planted((300, [(40, 60), (140, 160), (240, 260)]))
    verdicts = {"accepted": ((43.5, 58.0),), "rejected": ((139.0, 160.0),)}
    file = labels((tmp_path / "0.mp4", "A  Thing", verdicts))
    for options in ({}, {"all": True}, {"min_score": 0, "top": 100}):
        first, *rest = found = library.search("a thing", labels=file, **options)
        assert (first.start, first.end, first.score, first.accepted) == (43.5, 58.0, 1.0, True)
        assert spans(rest)[0] == pytest.approx((240, 260), abs=2)
        assert pairwise_iou(np.array(spans(rest)), np.array([[139, 160], [43.5, 58]])).max() < 0.3
        assert found.notes == ["These results follow your 2 verdicts on this sentence."]
    assert library.search("another", labels=file) == library.search("another")


def with_a_van(seed, *moments):
    """Footage in which the query's meaning never shows, but one look recurs."""
    video = lookalike.footage(400, [], seed)
    look = lookalike.footage(2, [], 999).embeddings
    for span in moments:
        clips = video.clips_during(np.array(span))
        video.embeddings[clips] = l2_normalise(look + 0.25 * video.embeddings[clips])
    return video


def test_a_name_that_the_encoder_does_not_know_is_taught_by_examples(planted, labels, tmp_path):
    others = [(400, [])] * 40  # so many that only some are read
    library = planted(with_a_van(50, (28, 42), (196, 210)), with_a_van(51, (98, 112)), *others)
    assert not library.search("our van")
    file = labels((tmp_path / "0.mp4", "our van", {"accepted": ((28.0, 42.0), (196.0, 210.0))}))
    *accepted, taught = library.search("our van", labels=file, top=3)
    assert spans(accepted) == [(28, 42), (196, 210)]
    assert (taught.video, taught.start) == (str(tmp_path / "1.mp4"), pytest.approx(98, abs=3))


def test_footage_that_is_unlike_the_judged_keeps_its_results(planted, labels, tmp_path):
    car_park = lookalike.scene(200, [(20, 24), (90, 94)], seed=1)
    lobby = lookalike.still_camera(200, [], [(30, 34), (120, 124)], seed=2)
    library = planted(car_park, lobby)
    file = labels((tmp_path / "0.mp4", "a car", {"accepted": ((20.0, 24.0),)}))

    def in_the_lobby(**options):
        found = library.search("a car", min_score=0, top=100, **options)
        return [moment for moment in found if moment.video.endswith("1.mp4")]

    assert in_the_lobby(labels=file) == in_the_lobby() != []


@pytest.mark.parametrize(
    "fields", [{"is_absent": True}, {"accepted": ((1.0, 2.0),), "is_complete": True}]
)
def test_a_video_that_is_said_to_have_no_more_has_none(planted, labels, tmp_path, fields):
    library = planted((100, [40, 60]), (100, [20, 40]))
    file = labels((tmp_path / "0.mp4", "it", fields))
    found = library.search("it", labels=file, min_score=0, top=50)
    assert [m.accepted for m in found if m.video.endswith("0.mp4")] == [True] * (
        "accepted" in fields
    )


def test_a_table_of_labels_names_its_videos(run, shoot, colour_encoder, write):
    table = write("video,query,start,end\ngreen,Red,2,3\nlost,red,1,2\n", "labels.csv")
    answer = run("find", "red", shoot, "--labels", table, "--json").json
    assert [(m["start"], m.get("accepted")) for m in answer["moments"]] == [(2, True), (10, None)]
    assert "not learnt from (not indexed): lost." in answer["notes"][1]


def test_lines_of_speech_follow_verdicts_too(film, colour_encoder, meanings, labels):
    subtitles(film.with_suffix(".srt"), (2, 4, "hello there"), (20, 22, "hello there"))
    file = labels((film, "hello there", {"accepted": ((1.0, 5.0),), "rejected": ((20.0, 22.0),)}))
    assert spans(vidspan.find("hello there", film, match="said", labels=file)) == [(1, 5)]


def test_labels_that_meet_at_a_join_are_one_moment(by_tracks, detector, labels, tmp_path):
    detector.kinds = {COLOURS["red"]: Kind.PERSON}
    files = in_pieces(
        camera(20, walking("red", 6, 14)), [tmp_path / f"cam/{n}.mp4" for n in (1, 2)]
    )
    file = labels(
        (files[0], "red", {"accepted": ((7.0, 10.0),)}),
        (files[1], "red", {"accepted": ((0.0, 3.0),)}),
    )
    (moment,) = vidspan.find("red", tmp_path / "cam", labels=file)
    assert [part[1:] for part in moment.parts] == [(7, 10), (0, 3)]


def test_of_two_things_in_view_at_once_one_is_rejected():
    judged = Judged(rejected=np.array([[10.0, 20.0]]))
    things = np.array([[10.0, 20.0], [11.0, 22.0], [9.0, 22.0]])
    assert judged.settles(things, np.array([True, True, False])).tolist() == [True, False, True]


def test_the_verifier_does_not_overrule_the_user(takes, colour_encoder, verifier, labels):
    file = labels((takes, "red", {"accepted": ((0.0, 1.0),)}))  # which is grey
    assert spans(vidspan.find("red", takes, labels=file, verify="auto"))[0] == (0, 1)


def test_several_images_find_each_of_their_likes(shoot, colour_encoder, run, tmp_path):
    green, blue = (Image.fromarray(flat(colour)) for colour in ("green", "blue"))
    found = vidspan.find(None, shoot, image=[green, blue.convert("CMYK")])
    assert sorted(spans(found)) == [(0, 4), (11, 18)]
    assert spans(vidspan.find(None, shoot, image=green)) == [(11, 18)]
    green.save(tmp_path / "g.png"), blue.save(tmp_path / "b.png")
    listed = run(
        "find", "--image", tmp_path / "g.png", "--image", tmp_path / "b.png", shoot, "--json"
    )
    assert len(listed.json["moments"]) == 2
    with pytest.raises(VidspanError, match="Give a file's path, or a PIL image"):
        vidspan.find(None, shoot, image=flat("red"))
