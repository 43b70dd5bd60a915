import numpy as np
import pytest

from vidspan.core.probability import sigmoid
from vidspan.models.calibration import Calibration
from vidspan.training.reporting.calibration import fit_calibration


def fit(scores, hits, peaks=None):
    peaks = np.zeros(len(scores)) if peaks is None else peaks
    return fit_calibration(scores, peaks, hits, [True] * len(scores), 0.9, Calibration())


def test_an_overconfident_model_is_corrected():
    generator = np.random.default_rng(0)
    truth = generator.normal(0, 1.5, (4000, 1))
    hits = generator.random(truth.shape) < sigmoid(truth)
    fitted = fit(sigmoid(3 * truth + 2), hits)
    assert (fitted.slope, fitted.offset) == pytest.approx((1 / 3, -2 / 3), abs=0.07)
    assert (sigmoid(truth) >= fitted.min_score).mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(("true", "learnt"), [(0.5, 0.5), (-0.5, 0)])
def test_the_weight_of_the_peak_is_learnt_but_never_negative(true, learnt):
    generator = np.random.default_rng(0)
    logits, peaks = generator.normal(0, 1.5, (2, 4000, 1))
    hits = generator.random(logits.shape) < sigmoid(logits + true * peaks)
    fitted = fit(sigmoid(logits), hits, peaks[:, 0])
    assert fitted.scores(np.zeros(1), 2.0) == pytest.approx(sigmoid(2.0 * learnt), abs=0.04)


@pytest.mark.parametrize("hit", [False, True])
def test_a_few_queries_neither_overturn_the_order_nor_give_certainty(hit):
    scores, hits = np.array([[0.8, 0.3]] * 3), np.array([[hit, not hit]] * 3)
    first, second = fit(scores, hits).recalibrate(scores[0])
    assert 0.01 < second < first < 0.99
