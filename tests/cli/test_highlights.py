import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.lookalike import QUERY, footage
from support.videos import shots, write_video
from vidspan.encoders.model_ref import DEFAULT_ENCODER
from vidspan.models.highlights import select_highlights, summary
from vidspan.models.loading import load_grounder

pytestmark = pytest.mark.usefixtures("colour_encoder")


@pytest.fixture
def match(tmp_path):
    frames = shots(("grey", 20), ("red", 10), ("grey", 20), ("blue", 8), ("red", 4), ("green", 8))
    return write_video(tmp_path / "match.mp4", frames)


def spans(outcome):
    return [(moment["start"], moment["end"]) for moment in outcome.json["moments"]]


def test_with_room_to_spare_every_match_is_whole_and_nothing_is_added(run, match):
    assert spans(run("highlights", match, "red", "--json")) == [(20, 30), (58, 62)]


def test_matches_share_a_short_length(run, match):
    (first, second) = spans(run("highlights", match, "red", "--length", 9, "--json"))
    assert (first[1] - first[0], second) == (5, (58, 62))
    assert 20 <= first[0] <= 25


def test_no_match(run, match):
    outcome = run("highlights", match, "yellow")
    assert (outcome.status, outcome.out) == (1, "")


def test_without_a_query_each_kind_of_scene_is_shown_once(run, match):
    outcome = run("highlights", match, "--length", 8, "--json")
    colours = np.array(["grey", "red", "grey", "blue", "red", "green"])
    shown = colours[np.searchsorted([20, 30, 50, 58, 62], np.mean(spans(outcome), axis=1))]
    assert sorted(shown) == ["blue", "green", "grey", "red"]
    assert (outcome.json["query"], outcome.json["moments"][0]["score"]) == (None, None)
    assert run("highlights", match, "--length", 100).out.split()[4:7] == ["0:00.00", "1:10.00", "-"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--length", "0"], "0.5 or more"),
        (["--length", "nan"], "0.5 or more"),
        ([" "], "query is empty"),
        (["--model", "msdetr"], "need a query"),
    ],
)
def test_a_mistake_is_named(run, match, arguments, cause):
    assert cause in run("highlights", match, *arguments).error


@given(st.floats(0.1, 300), st.floats(0.5, 100), st.booleans())
def test_parts_are_in_order_and_never_too_long(seconds, length, has_query):
    video = footage(seconds, [(0, min(seconds, 6))])
    if has_query:
        parts, _ = select_highlights(
            video, load_grounder("similarity").ground(video, QUERY, 9), 0, length
        )
    else:
        parts = summary(video, length, DEFAULT_ENCODER)
        assert np.diff(parts).sum() > 0.8 * min(length, seconds) - 0.5
    assert (np.diff(np.r_[0, parts.ravel(), seconds]) >= -1e-9).all()
    assert 0 < np.diff(parts).sum() <= length + 1e-6
