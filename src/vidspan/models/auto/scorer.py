"""Turns proposals' evidence into probabilities. `vidspan train scorer` fits every number."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, Indices, nms
from vidspan.models.auto.overlaps import best_earlier_iou
from vidspan.models.auto.perceptron import Evidence, Perceptron

IS_TRACK = "track.is_one"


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

    def __call__(self, spans: Floats, evidence: Evidence, bias: Floats | float = 0.0) -> Placed:
        """Keeps the best of each set of proposals that overlap. Two tracks may overlap."""
        logits, video = self.parts(evidence), longest(spans, evidence)
        if self.whole(video.evidence).item() > 0:
            logits[video.numbers] = np.nextafter(logits.max(), np.inf)
        logits += bias
        is_track = evidence.get(IS_TRACK, np.zeros(len(spans))) > 0
        kept = nms(spans, logits, max_iou=0.0, is_separate=is_track)
        known = {**evidence, "placer.gap": logits - logits.max()}
        placed = {name: values[kept] for name, values in known.items()}
        if is_track.any():
            # Two things at once are two moments of "a person", but seldom of anything narrower.
            placed["placer.overlap"] = overlap = best_earlier_iou(spans[kept])
            placed["placer.overlap_unless_bare"] = overlap * (1 - placed["sentence.bare"])
        return Placed(numbers=kept, evidence=placed)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Where a moment lies and whether it is a match are separate questions."""

    placer: Placer
    judge: Perceptron  # compares moments of any videos and queries
    calibration: Floats  # (2,): the slope and the offset of the judge's logits
    threshold: float  # the default `--min-score`
    trust: float = 0.0  # log-odds that a moment loses for being none of a fine-tuned network's

    def moments(self, spans: Floats, evidence: Evidence) -> tuple[Indices, Floats]:
        """The proposals that are moments, best first, and the probability that each is right."""
        agreement = evidence["network.score_here"] / evidence["network.first_score"].clip(min=1e-9)
        bias = self.trust * (agreement - 1)
        placed = self.placer(spans, evidence, bias)
        slope, offset = self.calibration
        logits = slope * self.judge(placed.evidence) + offset + bias[placed.numbers]
        order = np.argsort(-logits, kind="stable")
        return placed.numbers[order], sigmoid(logits[order])
