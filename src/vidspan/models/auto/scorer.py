"""Turns proposals' evidence into probabilities. `vidspan train scorer` fits every number."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, Indices, nms
from vidspan.models.auto.evidence import Reading
from vidspan.models.auto.perceptron import Evidence, Perceptron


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


class Placed(NamedTuple):
    """The proposals that became moments, in the order that the placer prefers."""

    numbers: Indices
    evidence: Evidence


def longest(spans: Floats, evidence: Evidence) -> Placed:
    """The longest proposal alone: the whole video, unless only its lulls were proposed."""
    number = np.diff(spans).argmax(axis=0)  # (1,)
    return Placed(numbers=number, evidence={name: v[number] for name, v in evidence.items()})


@dataclass(frozen=True, eq=False)
class Placer:
    """Chooses the moments among the proposals of one video."""

    parts: Perceptron  # compares proposals
    whole: Perceptron  # whether the video matches throughout, where `parts` would cut it up

    def __call__(self, spans: Floats, evidence: Evidence) -> Placed:
        """Keeps the best of each set of proposals that overlap."""
        logits, video = self.parts(evidence), longest(spans, evidence)
        if self.whole(video.evidence).item() > 0:
            logits[video.numbers] = np.nextafter(logits.max(), np.inf)
        kept = nms(spans, logits, max_iou=0.0)
        known = {**evidence, "placer.gap": logits - logits.max()}
        return Placed(numbers=kept, evidence={name: v[kept] for name, v in known.items()})


@dataclass(frozen=True, eq=False)
class Scorer:
    """Where a moment lies and whether it is a match are separate questions."""

    placer: Placer
    judge: Perceptron  # compares moments of any videos and queries
    calibration: Floats  # (2,): the slope and the offset of the judge's logits
    threshold: float  # the default `--min-score`

    def moments(self, spans: Floats, evidence: Evidence) -> tuple[Indices, Floats]:
        """The proposals that are moments, best first, and the probability that each is right."""
        placed = self.placer(spans, evidence)
        slope, offset = self.calibration
        logits = slope * self.judge(placed.evidence) + offset
        order = np.argsort(-logits, kind="stable")
        return placed.numbers[order], sigmoid(logits[order])
