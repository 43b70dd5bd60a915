"""The similarity grounder on generated features, in which the true moments are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidspan.core.features import FrameChange, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.spans import between, iou, pairwise_iou
from vidspan.models.loading import load_grounder

DIM = 256
GROUNDER = load_grounder("similarity")
_GENERATOR = np.random.default_rng(1000)  # not a seed of any footage
QUERY = QueryFeatures(np.eye(DIM)[0], l2_normalise(_GENERATOR.normal(size=(48, DIM))))


def footage(seconds, moments, *, cuts=True, seed=0):
    """Clips of 2 s. With cuts, a new scene starts every 20 s and at each end of a moment.
    Without, there is one scene, and the thing looked for fades in and out over 4 s."""
    generator = np.random.default_rng(seed)
    edges = np.arange(0.0, seconds + 1, 2)
    times = between(edges).mean(axis=1)
    ends = np.ravel(moments)
    cut_times = np.union1d(np.arange(20, seconds, 20), ends) if cuts else np.zeros(0)
    scenes = generator.normal(size=(len(cut_times) + 1, DIM))
    scenes[:, 0] *= 0.3
    embeddings = scenes[np.searchsorted(cut_times, times)]
    embeddings += 0.3 * generator.normal(size=embeddings.shape)
    for start, end in moments:
        depth = np.minimum(times - start, end - times)  # seconds inside the moment
        embeddings[:, 0] += 5 * (depth > 0 if cuts else np.clip(0.5 + depth / 4, 0, 1))
    steps = np.arange(0.25, seconds, 0.25)
    change = np.where(np.isin(steps, cut_times), 0.3, 0.01)
    return VideoFeatures(l2_normalise(embeddings), times, edges, FrameChange(steps, change, change))


def found(video, count=10):
    grounding = GROUNDER.ground(video, QUERY, count)
    return grounding.spans[grounding.scores >= GROUNDER.min_score]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", [2, 4, 16, 60, 600])
def test_a_moment_of_any_length_is_found_from_cut_to_cut(length, seed):
    moment = [306, 306 + length]
    assert found(footage(1800, [moment], seed=seed)).tolist() == [moment]


@pytest.mark.parametrize("moment", [[0, 10], [110, 120], [6, 110]])
def test_a_moment_may_touch_the_ends_or_fill_most_of_the_video(moment):
    assert found(footage(120, [moment])).tolist() == [moment]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", [6, 20, 120, 600])
def test_footage_without_cuts(length, seed):
    moment = np.array([306.0, 306 + length])
    assert iou(found(footage(1200, [moment], cuts=False, seed=seed))[0], moment) >= 0.7


@pytest.mark.parametrize("cuts", [True, False])
def test_each_occurrence_is_a_moment_of_its_own(cuts):
    moments = np.array([[30.0, 40], [100, 130], [400, 408], [560, 572]])
    grounding = GROUNDER.ground(footage(600, moments, cuts=cuts), QUERY, 5)
    spans = grounding.spans[:4]
    assert grounding.scores[4] < GROUNDER.min_score
    assert (pairwise_iou(moments, spans).max(axis=1) >= 0.7).all()


@pytest.mark.parametrize("cuts", [True, False])
def test_what_is_not_there_is_no_match(cuts):
    assert not len(found(footage(600, [], cuts=cuts)))


def test_saliency_is_highest_inside_the_moment():
    video = footage(120, [[40, 60]])
    saliency = GROUNDER.ground(video, QUERY, 1).saliency
    inside = (video.times > 40) & (video.times < 60)
    assert saliency[inside].min() > saliency[~inside].max()


@given(st.lists(st.floats(0.01, 500), min_size=1, max_size=40), st.integers(0, 99), st.booleans())
def test_any_video_gets_ranked_moments_that_lie_apart_within_it(lengths, seed, is_still):
    edges = np.append(0.0, np.cumsum(lengths))
    rows = np.random.default_rng(seed).normal(size=(1 if is_still else len(lengths), DIM))
    embeddings = l2_normalise(np.broadcast_to(rows, (len(lengths), DIM)))
    video = VideoFeatures(embeddings, between(edges).mean(axis=1), edges)
    grounding = GROUNDER.ground(video, QUERY, 5)
    spans, scores = grounding.spans, grounding.scores
    assert 1 <= len(spans) <= 5
    assert ((spans[:, 0] >= 0) & (spans[:, 0] < spans[:, 1]) & (spans[:, 1] <= edges[-1])).all()
    np.testing.assert_array_equal(pairwise_iou(spans, spans), np.eye(len(spans)))
    assert 1 >= scores[0] >= scores[-1] >= 0
    assert (np.diff(scores) <= 0).all()
