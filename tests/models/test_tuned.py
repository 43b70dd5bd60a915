"""The default model with a user's network in it, on generated features."""

from dataclasses import replace

import numpy as np
import pytest

from support.groundings import assert_well_formed
from support.lookalike import QUERY, footage, scene, still_camera
from vidspan.models.auto.tuned import within_default
from vidspan.models.grounder import Grounder
from vidspan.models.loading import load_grounder


class FirstHalves(Grounder):
    """Stands in for a network that was taught to end each moment at its middle."""

    min_score = 0.0

    def ground(self, video, query, count):
        found = load_grounder(None).proposer.network.ground(video, query, count)
        return replace(found, spans=np.column_stack([found.spans[:, 0], found.spans.mean(axis=1)]))


@pytest.fixture(scope="module")
def tuned():
    return within_default(FirstHalves(), trust=10.0)


def matching_scores(grounder, video):
    found = grounder.ground(video, QUERY, 100)
    return found.scores[found.scores >= grounder.threshold_for(found)].tolist()


def test_a_moment_has_the_networks_ends(tuned):
    found = tuned.ground(footage(300, [(100, 116)]), QUERY, 1)
    assert found.spans[0] == pytest.approx([100, 108], abs=1)


@pytest.mark.parametrize(
    ("video", "has_a_match"),
    [
        (footage(300, [(100, 116)]), True),
        (footage(300, []), False),
        (scene(100, [(20, 30), (32, 44)]), True),
        (still_camera(200, [(20, 24), (26, 28)], [(60, 70)]), True),
    ],
    ids=["clips", "absent", "one scene", "camera"],
)
def test_it_answers_and_refuses_as_the_default_does(tuned, video, has_a_match):
    scores = matching_scores(tuned, video)
    assert scores == matching_scores(load_grounder(None), video)
    assert bool(scores) == has_a_match


def test_moments_beyond_the_defaults_last_keep_the_order(tuned):
    video = scene(600, [(0, 600)])
    found, by_default = (model.ground(video, QUERY, 100) for model in (tuned, load_grounder(None)))
    assert len(found.scores) > len(by_default.scores)
    assert_well_formed(found, video, count=100)
