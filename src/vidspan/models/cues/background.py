"""What pictures and sentences are usually like, and so how well they would match by chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidspan.core.spans import Floats

KEY = "background"  # its name among a checkpoint's weights
_DIRECTIONS = 64
# The weights of a chance match's mean and spread, on each side, in what a match must exceed.
PER_MEAN, PER_SPREAD = 0.7, 1.5


@dataclass(frozen=True, eq=False)
class Chance:
    """How well each of some embeddings matches those of the other kind, in usual spreads."""

    mean: Floats  # less that of a usual one
    spread: Floats  # less 1
    plainness: Floats  # its similarity to the mean of its own kind, less that of a usual one

    @property
    def head_start(self) -> Floats:
        return PER_MEAN * self.mean + PER_SPREAD * self.spread


class Background:
    """A vague sentence fits many pictures, and a plain picture many sentences. Both count less."""

    def __init__(self, table: Floats) -> None:
        """`table` is (2, 1 + directions, width), for pictures and then sentences.

        Each has its mean, and then its principal directions times their standard deviations.
        """
        self.table = table
        products = table[0] @ table[1].T
        self._mean, products[0, 0] = float(products[0, 0]), 0
        self._spread = max(float(np.linalg.norm(products)), 1e-3)

    @classmethod
    def fitted(cls, pictures: Floats, sentences: Floats) -> Self:
        return cls(np.stack([_summary(pictures), _summary(sentences)]).astype(np.float32))

    def standardised(self, match: Floats) -> Floats:
        return (match - self._mean) / self._spread

    def of_pictures(self, embeddings: Floats) -> Chance:
        return self._chance(embeddings, *self.table)

    def head_starts(self, embeddings: Floats) -> Floats:
        """Of pictures, in units of similarity."""
        return self.of_pictures(embeddings).head_start * self._spread

    def of_sentence(self, embedding: Floats) -> Chance:
        return self._chance(embedding, *self.table[::-1])

    def _chance(self, embeddings: Floats, own: Floats, other: Floats) -> Chance:
        along, plainness = embeddings @ other.T, embeddings @ own[0] - own[0] @ own[0]
        spread = np.linalg.norm(along[..., 1:], axis=-1) / self._spread
        return Chance(self.standardised(along[..., 0]), spread - 1, plainness)


def _summary(rows: Floats) -> Floats:
    variances, directions = np.linalg.eigh(np.cov(rows.T, bias=True))
    scaled = (directions * np.sqrt(variances.clip(min=0))).T[-_DIRECTIONS:]
    return np.vstack([rows.mean(axis=0), scaled])
