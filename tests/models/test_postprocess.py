import numpy as np
import pytest

from support.lookalike import QUERY, footage
from vidspan.models.temporal_head.postprocess import shorten_unsure_spans
from vidspan.models.temporal_head.steps import Steps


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
def test_only_a_long_guess_is_cut_to_a_window_around_its_best_frame(span, score, expected):
    video = footage(100, [(30, 32)])
    steps = Steps.from_clips(video)
    answer = shorten_unsure_spans(np.array([span], float), np.array([score]), video, steps, QUERY)
    assert answer.tolist() == [expected]
