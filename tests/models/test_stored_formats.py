"""Models that earlier releases stored read their inputs as they were trained to."""

from pathlib import Path

import numpy as np
import pytest

from vidspan.core.features import l2_normalise
from vidspan.encoders.model_ref import Encoders
from vidspan.models.checkpoints.config import head_settings
from vidspan.models.loading import load_grounder
from vidspan.models.temporal_head.words import with_words

RANKED = Path(__file__).parents[1] / "release" / "bf5835a" / "runs" / "ranked"


def test_a_rankers_terms_are_those_that_its_release_computed():
    *images, query = l2_normalise(np.random.default_rng(0).normal(size=(6, 768)))
    terms = load_grounder(RANKED).terms(np.array(images), np.arange(1.0, 6), query)
    expected = [
        -3.81,
        -3.241,
        0.578,
        1.237,
        -2.791,
        -0.219,
        1.609,
        -3.635,
        -0.538,
        -3.848,
        -8.55,
        1.0,
    ]
    assert terms == pytest.approx(expected, abs=2e-3)


def test_a_head_that_was_stored_without_a_choice_of_words_keeps_the_first(colour_encoder):
    (query,) = colour_encoder.encode_queries(["the big old red car"])
    stored = head_settings({"cues": {"words": 1}})["word_choice"]
    chosen = [with_words(query, Encoders.named().image, 1, way) for way in (stored, "likeness")]
    assert [one.tokens.words for one in chosen] == [("big",), ("red",)]
