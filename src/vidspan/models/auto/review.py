"""Scores a moment again with a verifier's answer. `vidspan train scorer` fits every number."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.probability import logit, sigmoid
from vidspan.core.spans import Floats

MOMENTS_COMPARED = 5  # that are checked together, and may change places: a default page
SURE = 4.0  # log-odds. No verifier is believed beyond 98%, not even one that says only a word.
_MAX_LEAD = 3.5  # of a first score over its threshold, in log-odds, so that any can be refused


@dataclass(frozen=True)
class Review:
    weights: tuple[float, ...]  # of `review_terms`
    threshold: float  # the default `--min-score` of a moment that was checked

    def score(self, score: float, threshold: float, log_odds: float) -> float:
        return float(sigmoid(np.array(self.weights) @ review_terms(score, threshold, log_odds)))


def review_terms(score: float, threshold: float, log_odds: float) -> Floats:
    """The first score, the verifier's answer, and 1 for the offset.

    The score counts from its own model's threshold, so that the weights suit other models too.
    """
    own, usual = logit(np.array([score, threshold]))
    return np.array([min(own - usual, _MAX_LEAD), np.clip(log_odds, -SURE, SURE), 1.0])
