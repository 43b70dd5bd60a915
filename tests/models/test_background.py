import numpy as np
import pytest

from vidspan.models.cues.background import Background


def test_chance_is_that_of_the_pictures_and_sentences_themselves():
    generator = np.random.default_rng(0)
    pictures, sentences = generator.normal(0.3, np.linspace(0.1, 1, 12), (2, 300, 12))
    background, matches = Background.fitted(pictures, sentences), pictures @ sentences.T
    standard = background.standardised(matches)
    assert (standard.mean(), standard.std()) == pytest.approx((0, 1), abs=1e-4)
    for chance, own in (
        (background.of_pictures(pictures), standard.T),
        (background.of_sentence(sentences[7]), standard[:, 7]),
    ):
        np.testing.assert_allclose(chance.mean, own.mean(axis=0), atol=1e-4)
        np.testing.assert_allclose(chance.spread + 1, own.std(axis=0), atol=1e-4)


def test_one_still_picture_and_one_sentence_will_do():
    one = np.eye(1, 8)
    assert np.isfinite(Background.fitted(one, one).of_pictures(np.eye(8)).head_start).all()
