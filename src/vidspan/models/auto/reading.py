"""What a sentence suggests by itself, read from its embedding so that any language will do."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspan.core.spans import Floats
from vidspan.core.tracks import Kind

SUBJECTS = (Kind.PERSON, Kind.VEHICLE, Kind.ANIMAL)
COUNTS = (2, 3, 4)  # the last stands for any more too


class Reading(NamedTuple):
    log_length: float  # of its moment, in seconds
    absence: float  # the probability that it asks for a scene with nobody and nothing in it
    lack: float  # or for one in which something is missing, such as a worker's helmet
    subjects: Floats  # the probability that it is about each of the `SUBJECTS`
    counts: Floats  # and that it asks for each of the `COUNTS` of them
    bare: float  # that it says no more than its subject does: "a car passes"
    looks: float  # or that it adds only what that looks like, and no action: "a man in a hat"

    @property
    def is_denial(self) -> bool:
        return self.absence + self.lack > 0.5

    @property
    def wants_absence(self) -> bool:
        return self.is_denial and self.absence > self.lack

    @property
    def subject(self) -> Kind:
        return SUBJECTS[self.subjects.argmax()]


@dataclass(frozen=True, eq=False)
class SentenceReader:
    """Linear functions of a sentence's embedding, with the offsets last.

    Those with several columns give logits, of which the first is for none of the others.
    """

    length: Floats  # (dim + 1,)
    denial: Floats  # (dim + 1, 3): an absence and a lack
    subject: Floats  # (dim + 1, 1 + len(SUBJECTS))
    count: Floats  # (dim + 1, 1 + len(COUNTS))
    detail: Floats  # (dim + 1, 3): bare, and looks

    def __call__(self, embedding: Floats) -> Reading:
        terms = np.append(embedding, 1)

        def probabilities(weights: Floats) -> Floats:
            logits = terms @ weights
            return np.asarray(np.exp(logits - np.logaddexp.reduce(logits))[1:])

        absence, lack = probabilities(self.denial).tolist()
        bare, looks = probabilities(self.detail).tolist()
        return Reading(
            log_length=float(terms @ self.length),
            absence=absence,
            lack=lack,
            subjects=probabilities(self.subject),
            counts=probabilities(self.count),
            bare=bare,
            looks=looks,
        )
