import numpy as np
import pytest

from vidspan.models.calibration import Calibration, fit_calibration
from vidspan.models.grounder import probability


def test_an_overconfident_model_is_corrected():
    generator = np.random.default_rng(0)
    truth = generator.normal(0, 1.5, (4000, 1))
    hits = generator.random(truth.shape) < probability(truth)
    fitted = fit_calibration(probability(3 * truth + 2), hits, [True] * 4000, 0.9, Calibration())
    assert (fitted.slope, fitted.offset) == pytest.approx((1 / 3, -2 / 3), abs=0.07)
    assert (probability(truth) >= fitted.min_score).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("hit", [False, True])
def test_a_few_queries_neither_overturn_the_order_nor_give_certainty(hit):
    scores, hits = np.array([[0.8, 0.3]] * 3), np.array([[hit, not hit]] * 3)
    first, second = fit_calibration(scores, hits, [True] * 3, 0.9, Calibration()).adjusted(
        scores[0]
    )
    assert 0.01 < second < first < 0.99
