"""A small network from spans' named evidence to their logits."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vidspan.core.spans import Floats

Evidence = Mapping[str, Floats]  # each name has a value for each span


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises evidence, within the range that was seen in fitting."""

    names: tuple[str, ...]
    ranges: Floats  # (4, names): the lowest, the highest, the mean and the standard deviation

    def __call__(self, evidence: Evidence) -> Floats:
        """(spans, names). Evidence that is missing is 0."""
        missing = np.full(len(next(iter(evidence.values()))), np.nan)
        table = np.array([evidence.get(name, missing) for name in self.names]).T
        lowest, highest, mean, deviation = self.ranges
        scaled: Floats = np.nan_to_num((table.clip(lowest, highest) - mean) / deviation)
        return scaled.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Perceptron:
    scaling: Scaling
    hidden: Floats  # (names + 1, units), with the offsets last
    output: Floats  # (units + 1,)
    direct: Floats  # (names,): weights that skip the hidden layer

    def __call__(self, evidence: Evidence) -> Floats:
        inputs = self.scaling(evidence)
        units = np.maximum(inputs @ self.hidden[:-1] + self.hidden[-1], 0)
        logits: Floats = units @ self.output[:-1] + self.output[-1] + inputs @ self.direct
        return logits.astype(np.float64)
