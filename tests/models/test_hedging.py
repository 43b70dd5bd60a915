import numpy as np
import pytest

from support.lookalike import BACKGROUND, QUERY, footage
from vidspan.models.cues.hedging import hedged
from vidspan.models.cues.reading import Reading
from vidspan.models.cues.steps import Steps


@pytest.mark.parametrize(
    ("span", "score", "expected"),
    [
        ([2, 60], 0.3, [23, 39]),
        ([26, 60], 0.3, [26, 39]),
        ([2, 60], 0.6, [2, 60]),
        ([14, 60], 0.3, [14, 60]),
        ([20, 35], 0.3, [20, 35]),
    ],
    ids=["long and unsure", "within the span", "sure", "on a cut", "short"],
)
def test_only_a_long_guess_is_cut_to_a_window_round_its_best_frame(span, score, expected):
    video = footage(100, [(30, 32)])
    reading = Reading(Steps.of_clips(video), BACKGROUND)
    answer = hedged(np.array([span], float), np.array([score]), video, reading, QUERY)
    assert answer.tolist() == [expected]
