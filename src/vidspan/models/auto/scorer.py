"""Turns proposals' evidence into probabilities. `vidspan train scorer` fits every number."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats
from vidspan.models.auto.evidence import Reading


@dataclass(frozen=True, eq=False)
class SentenceReader:
    """Linear functions of a sentence's embedding, with the offsets last."""

    length: Floats  # (dim + 1,)
    denial: Floats  # (dim + 1, 3): the logits of an ordinary sentence, an absence and a lack

    def __call__(self, embedding: Floats) -> Reading:
        terms = np.append(embedding, 1)
        logits = terms @ self.denial
        _, absence, lack = np.exp(logits - np.logaddexp.reduce(logits)).tolist()
        return Reading(log_length=float(terms @ self.length), absence=absence, lack=lack)


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises evidence, within the range that was seen in fitting."""

    names: tuple[str, ...]
    ranges: Floats  # (4, names): the lowest, the highest, the mean and the standard deviation

    def __call__(self, evidence: Mapping[str, Floats]) -> Floats:
        """(spans, names). Evidence that is missing is 0."""
        missing = np.full(len(next(iter(evidence.values()))), np.nan)
        table = np.column_stack([evidence.get(name, missing) for name in self.names])
        lowest, highest, mean, deviation = self.ranges
        scaled: Floats = np.nan_to_num((table.clip(lowest, highest) - mean) / deviation)
        return scaled.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A perceptron with one hidden layer, and a calibration."""

    scaling: Scaling
    hidden: Floats  # (names + 1, units), with the offsets last
    output: Floats  # (units + 1,)
    calibration: Floats  # (3,): the weights of `calibration_terms`
    threshold: float  # the default `--min-score`

    def scores(self, evidence: Mapping[str, Floats]) -> Floats:
        """The probability that each span is right."""
        return sigmoid(calibration_terms(self.logits(evidence)) @ self.calibration)

    def logits(self, evidence: Mapping[str, Floats]) -> Floats:
        units = np.maximum(self.scaling(evidence) @ self.hidden[:-1] + self.hidden[-1], 0)
        logits: Floats = units @ self.output[:-1] + self.output[-1]
        return logits.astype(np.float64)


def calibration_terms(logits: Floats) -> Floats:
    """A span's own logit, how far it is behind the best in its video, and 1 for the offset."""
    return np.column_stack([logits, logits - logits.max(), np.ones(len(logits))])
