"""Finds a sentence's moments again, given its examples. `vidspan train scorer` fits the weights."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, Indices, nms
from vidspan.models.auto.feedback.proposals import Proposals
from vidspan.models.auto.perceptron import Perceptron
from vidspan.models.grounder import NO_TRACK


@dataclass(frozen=True, eq=False)
class Feedback:
    perceptron: Perceptron
    calibration: Floats  # (2,): the slope and the offset of its logits
    threshold: float  # the default `--min-score`

    def moments(self, proposals: Proposals) -> tuple[Indices, Floats]:
        """The proposals that are moments, best first, and the probability that each is right."""
        if not len(proposals.spans):
            return np.zeros(0, np.intp), np.zeros(0)
        logits = self.perceptron(proposals.evidence)
        kept = nms(proposals.spans, logits, max_iou=0.0, is_separate=proposals.tracks != NO_TRACK)
        slope, offset = self.calibration
        return kept, sigmoid(slope * logits[kept] + offset)
