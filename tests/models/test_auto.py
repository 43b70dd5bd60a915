"""The default model, on generated features of each kind of footage."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.groundings import assert_well_formed
from support.lookalike import QUERY, footage, scene, still_camera
from vidspan import VidspanError
from vidspan.core.regions import Regions
from vidspan.core.spans import iou, pairwise_iou
from vidspan.models.auto.grounder import Proposer
from vidspan.models.auto.overlaps import best_earlier_iou, best_iou
from vidspan.models.auto.step_curve import StepCurve
from vidspan.models.checkpoints.config import shipped_folder
from vidspan.models.grounder import NO_TRACK, Grounding
from vidspan.models.loading import load_grounder


@pytest.fixture(scope="module")
def auto():
    return load_grounder(None)


def matches(grounder, video):
    found = grounder.ground(video, QUERY, 100)
    return sorted(found.spans[found.scores >= grounder.threshold_for(found)].tolist())


@pytest.mark.parametrize(
    ("video", "moments"),
    [
        (footage(300, [(100, 116)]), [[100, 116]]),
        (scene(100, [(20, 30), (32, 44)]), [[20, 30], [32, 44]]),
        (scene(600, [(0, 600)]), [[0, 600]]),
        (still_camera(200, [(20, 24), (26, 28)], [(60, 70)]), [[20, 24], [26, 28]]),
    ],
    ids=["clips", "one scene", "throughout", "camera"],
)
def test_the_true_spans_are_proposed_on_every_kind_of_footage(auto, video, moments):
    (proposals,) = auto.proposer([video], [QUERY])
    assert [moment for moment in moments if moment not in proposals.spans.tolist()] == []
    is_track = proposals.tracks != NO_TRACK
    for name, values in proposals.evidence.items():
        assert np.isfinite(values[is_track] if name.startswith("track.") else values).all(), name


def test_the_occurrences_in_ten_hours_come_before_all_else(auto):
    moments = [[start, start + 10] for start in range(300, 36000, 600)]
    found = auto.ground(scene(36000, moments, noise=0.002), QUERY, len(moments))
    np.testing.assert_allclose(sorted(found.spans.tolist()), moments, atol=2)


def test_a_faint_moment_is_found_roughly_and_scores_lower_than_a_clear_one(auto):
    faint, clear = (auto.ground(scene(200, [(80, 100)], s), QUERY, 1) for s in (0.04, 0.2))
    assert iou(faint.spans[0], np.array([80, 100])) > 0.5
    assert faint.scores[0] < clear.scores[0]


@pytest.mark.parametrize("video", [scene(600, []), scene(600, [], noise=0.003), footage(600, [])])
def test_unrelated_footage_has_no_match(auto, video):
    assert matches(auto, video) == []


def test_a_clip_of_a_few_seconds_can_match_throughout(auto):
    assert matches(auto, scene(12, [(0, 12)], noise=0.004)) == [[0, 12]]


def test_events_that_only_crops_show_are_found_with_their_tracks(auto):
    video = still_camera(200, [(20, 24), (26, 28)], [(60, 70), (100, 103)])
    assert matches(auto, video) == [[20, 24], [26, 28]]
    found = auto.ground(video, QUERY, 2)
    assert {found.best_view(video, QUERY, number)[1] for number in (0, 1)} == {0, 1}
    assert matches(auto, still_camera(200, [], [(60, 70), (100, 103)])) == []


def reading_all_as(auto, logits):
    """The logits are of an ordinary sentence, an absence and a lack."""
    denial = np.vstack([np.zeros((len(QUERY.embedding), 3)), logits])
    reader = replace(auto.proposer.reader, denial=denial)
    return replace(auto, proposer=Proposer(auto.proposer.network, reader))


def test_a_query_for_absence_gets_only_the_gaps_between_events(auto):
    video = still_camera(100, [(20, 30), (60, 70)])
    found = reading_all_as(auto, [0, 10, 0]).ground(video, QUERY, 10)
    assert sorted(found.spans.tolist()) == [[0, 20], [30, 60], [70, 100]]
    assert not found.is_refused


def test_a_still_camera_that_saw_nothing_is_empty_throughout(auto):
    video = replace(scene(100, []), regions=Regions(shots=np.array([[0.0, 100]])))
    found = reading_all_as(auto, [0, 10, 0]).ground(video, QUERY, 10)
    assert (found.spans.tolist(), found.is_refused) == ([[0, 100]], False)


def test_an_exclusion_is_judged_on_each_moments_own_crops(auto):
    video = still_camera(200, [(20, 24), (90, 96)], [(60, 70), (100, 103)])
    found = Grounding(np.array([[20.0, 24], [60, 70]]), np.ones(2), np.zeros(0), tracks=np.r_[0, 2])
    wanted = replace(QUERY, embedding=QUERY.references[0], text="anything")
    assert auto.shows_too(video, found, wanted, QUERY).tolist() == [True, False]


@pytest.mark.parametrize(
    ("logits", "video"),
    [([0, 10, 0], footage(100, [(40, 56)])), ([0, 0, 10], still_camera(100, [(20, 30)]))],
    ids=["absence, on other footage", "lack"],
)
def test_any_other_denial_has_no_match(auto, logits, video):
    assert matches(auto, video) != []
    assert matches(reading_all_as(auto, logits), video) == []


def test_a_video_scores_the_same_alone_and_beside_a_longer_one(auto):
    video = footage(100, [(40, 56)])
    beside, _ = auto.ground_each([video, footage(1000, [])], [QUERY, QUERY], 5)
    np.testing.assert_allclose(beside.scores, auto.ground(video, QUERY, 5).scores, atol=1e-3)


@given(st.floats(0.04, 900), st.integers(1, 12), st.integers(0, 9))
def test_answers_are_in_order_apart_and_within_the_video(auto, seconds, count, seed):
    video = scene(seconds, [(0, min(seconds, 6))] * (seed % 2), 0.02 * seed, seed=seed)
    if seconds > 50 and seed > 6:
        video = still_camera(seconds, [(10, 14)], [(12, 20), (30, 32)], seed)
    assert_well_formed(auto.ground(video, QUERY, count), video, count)


def test_a_curves_statistics_within_spans():
    curve = StepCurve(np.array([0.0, 2, 4, 10]), np.array([1.0, 5, 3]))
    spans = np.array([[0.0, 2], [1, 4], [3, 10]])
    assert curve.mean(spans) == pytest.approx([1, 11 / 3, 23 / 7])
    assert (curve.max(spans).tolist(), curve.min(spans).tolist()) == ([1, 5, 5], [1, 1, 3])
    assert curve.best_runs(3, count=5).tolist() == [[2, 10]]


def test_overlaps_by_block_equal_those_of_every_pair():
    starts = np.sort(np.random.default_rng(0).uniform(0, 5000, 900))
    spans = np.column_stack([starts, starts + 1 + starts % 17])
    others = spans[::7] + 2
    np.testing.assert_allclose(best_iou(spans, others), pairwise_iou(spans, others).max(axis=1))
    earlier = np.tril(pairwise_iou(spans[::-1], spans[::-1]), -1).max(axis=1)
    np.testing.assert_allclose(best_earlier_iou(spans[::-1]), earlier)


def test_a_scorer_of_other_evidence_is_refused(tmp_path):
    file = shutil.copytree(shipped_folder("auto"), tmp_path / "run") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"evidence_version": 99}))
    with pytest.raises(VidspanError, match="another version of vidspan"):
        load_grounder(file.parent)
