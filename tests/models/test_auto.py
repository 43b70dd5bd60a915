"""The default model, on generated features of each kind of footage."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.groundings import assert_well_formed
from support.lookalike import QUERY, STATS, footage, scene, still_camera
from vidspan.core.features import l2_normalise
from vidspan.core.spans import iou
from vidspan.models.auto.footage import is_one_topic
from vidspan.models.auto.rivals import FAMILIES
from vidspan.models.auto.timeline import Timeline
from vidspan.models.auto.words import parse
from vidspan.models.loading import load_grounder


@pytest.fixture(scope="module")
def auto():
    return load_grounder(None)


def matches(grounder, video, query=QUERY):
    found = grounder.ground(video, query, 100)
    return sorted(found.spans[found.scores >= (found.min_score or grounder.min_score)].tolist())


def test_unrelated_clips_go_to_the_network_and_one_scene_does_not(auto):
    clips = footage(300, [(100, 116)])
    assert (is_one_topic(clips), is_one_topic(scene(300, [(100, 116)]))) == (False, True)
    found, expected = (model.ground(clips, QUERY, 3) for model in (auto, auto.network))
    np.testing.assert_array_equal(found.spans, expected.spans)


def test_only_checkpoints_that_were_made_with_the_16_s_rule_use_it(auto):
    assert (auto.network.shortens_spans, load_grounder("demaformer").shortens_spans) == (
        False,
        True,
    )


def test_each_occurrence_in_ten_hours_is_a_moment(auto):
    moments = [[start, start + 10] for start in range(300, 36000, 600)]
    assert matches(auto, scene(36000, moments, noise=0.002)) == moments


def test_a_short_gap_parts_two_occurrences(auto):
    assert matches(auto, scene(100, [(20, 30), (32, 44)])) == [[20, 30], [32, 44]]


def test_a_faint_moment_is_found_roughly_and_scores_lower_than_a_clear_one(auto):
    faint, clear = (auto.ground(scene(200, [(80, 100)], s), QUERY, 1) for s in (0.04, 0.2))
    assert iou(faint.spans[0], np.array([80, 100])) > 0.5
    assert faint.scores[0] < clear.scores[0]


def test_the_whole_video_is_the_answer_only_if_it_all_matches(auto):
    assert matches(auto, scene(600, [(0, 600)], noise=0.003)) == [[0, 600]]
    assert matches(auto, scene(600, [], noise=0.003)) == []
    assert matches(auto, scene(600, [])) == []


def test_a_clip_of_a_few_seconds_can_match_throughout(auto):
    assert matches(auto, scene(12, [(0, 12)], noise=0.004)) == [[0, 12]]


@pytest.mark.parametrize(
    ("span", "expected"),
    [((13, 29), (14, 28)), ((10, 32), (10, 32)), ((15, 27), (15, 27)), ((13, 15), (13, 15))],
)
def test_a_flash_of_the_neighbouring_shot_is_trimmed(span, expected):
    timeline = Timeline(footage(60, []), STATS)  # cuts at 14 s and 28 s
    assert tuple(timeline.snapped(np.array(span, float))) == expected


def test_a_guess_is_chosen_among_spans_of_the_asked_lengths(auto):
    query = replace(QUERY, lengths=(30.0, 40.0))
    (start, end), *others = auto.ground(scene(200, [(80, 90)], 0.03), query, 3).spans
    assert start <= 80 and end >= 90  # noqa: PT018
    assert all(30 <= b - a <= 40 for a, b in [(start, end), *others])


def test_events_that_only_crops_show_are_found_with_their_boxes(auto):
    video = still_camera(200, [(20, 24), (26, 28)], [(60, 70), (100, 103)])
    assert matches(auto, video) == [[20, 24], [26, 28]]
    found = auto.ground(video, QUERY, 2)
    assert {found.box(0), found.box(1)} == {(0.0, 0.2, 0.1, 0.4), (0.1, 0.2, 0.2, 0.4)}
    assert matches(auto, still_camera(200, [], [(60, 70), (100, 103)])) == []


def test_a_negated_query_finds_the_gaps_between_events(auto):
    video, query = still_camera(100, [], [(20, 30), (60, 70)]), replace(QUERY, text="nothing moves")
    assert sorted(auto.ground(video, query, 3).spans.tolist()) == [[0, 20], [30, 60], [70, 100]]


def test_a_rival_colour_loses_an_event_that_the_sentence_alone_would_match(auto):
    video, paint = still_camera(100, [(20, 24), (60, 64)]), auto.rivals.embeddings
    towards = l2_normalise(paint["paint.red"] - paint["paint.white"])
    cars = paint["subject.car"] + np.repeat([[1], [-1]], 4, axis=0) * towards
    crops = l2_normalise(video.regions.embeddings + 0.15 * cars)
    video = replace(video, regions=replace(video.regions, embeddings=crops))
    for colour, expected in (("red", [20, 24]), ("white", [60, 64])):
        assert matches(auto, video, replace(QUERY, text=f"a {colour} car")) == [expected]


def test_the_shipped_rivals_are_those_that_the_code_describes(auto):
    described = {f"{f}.{v}": len(d) for f, values in FAMILIES.items() for v, d in values.items()}
    assert {key: len(rows) for key, rows in auto.rivals.embeddings.items()} == described


@pytest.mark.parametrize(
    ("sentence", "claims", "is_negated"),
    [
        ("A red van", {"subject": {"truck"}, "paint": {"red"}}, False),
        ("a man opens a red door", {"subject": {"person"}, "people": {"man"}}, False),
        ("someone in blue", {"subject": {"person"}, "clothes": {"blue"}}, False),
        ("a street with no cars", {"subject": {"car"}}, True),
        ("a dog with no collar", {"subject": {"dog"}}, False),
        ("no one is there", {"subject": {"person"}}, True),
        ("ein rotes Auto", {}, False),
    ],
)
def test_what_a_query_claims(sentence, claims, is_negated):
    assert (parse(sentence).claims, parse(sentence).is_negated) == (claims, is_negated)


@pytest.mark.parametrize(
    ("sentence", "coverage"),
    [("a red car", 1), ("a dog in the snow", 1 / 2), ("rain", 0), ("the", 0)],
)
def test_how_much_of_a_query_its_claims_cover(sentence, coverage):
    assert parse(sentence).coverage == coverage


@given(st.floats(0.04, 900), st.integers(1, 12), st.integers(0, 9))
def test_answers_are_in_order_apart_and_within_the_video(auto, seconds, count, seed):
    video = scene(seconds, [(0, min(seconds, 6))] * (seed % 2), 0.02 * seed, seed=seed)
    if seconds > 50 and seed > 6:
        video = still_camera(seconds, [(10, 14)], [(12, 20), (30, 32)], seed)
    assert_well_formed(auto.ground(video, QUERY, count), video, count)
