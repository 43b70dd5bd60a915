import numpy as np
import pytest

from vidspan.models.embedding_stats import EmbeddingStats


def test_chance_statistics_match_those_of_the_fitted_embeddings():
    generator = np.random.default_rng(0)
    images, sentences = generator.normal(0.3, np.linspace(0.1, 1, 12), (2, 300, 12))
    stats, matches = EmbeddingStats.fit(images, sentences), images @ sentences.T
    standard = stats.standardise(matches)
    assert (standard.mean(), standard.std()) == pytest.approx((0, 1), abs=1e-4)
    for chance, expected in (
        (stats.of_frames(images), standard.T),
        (stats.of_sentence(sentences[7]), standard[:, 7]),
    ):
        np.testing.assert_allclose(chance.mean, expected.mean(axis=0), atol=1e-4)
        np.testing.assert_allclose(chance.spread + 1, expected.std(axis=0), atol=1e-4)


def test_one_image_and_one_sentence_are_enough():
    one = np.eye(1, 8)
    assert np.isfinite(EmbeddingStats.fit(one, one).of_frames(np.eye(8)).bias).all()
