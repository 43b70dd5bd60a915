"""Statistics of image and sentence embeddings, which predict their similarity by chance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from vidspan.core.spans import Floats

STATS_KEY = "background"  # its name among a checkpoint's weights
_DIRECTIONS = 64
# A match must exceed the chance similarity's mean and standard deviation, weighted like this.
PER_MEAN, PER_SPREAD = 0.7, 1.5


@dataclass(frozen=True, eq=False)
class ChanceStats:
    """Each embedding's similarity to the other modality, in overall standard deviations."""

    mean: Floats  # minus the overall mean
    spread: Floats  # its standard deviation, minus 1
    typicality: Floats  # similarity to its modality's mean embedding, minus the average

    @property
    def bias(self) -> Floats:
        return PER_MEAN * self.mean + PER_SPREAD * self.spread


class EmbeddingStats:
    """Discounts vague sentences, which match many images, and plain images likewise."""

    def __init__(self, table: Floats) -> None:
        """`table` is (2, 1 + directions, dim), for images and then sentences.

        Each has its mean, and then its principal directions times their standard deviations.
        """
        self.table = table
        products = table[0] @ table[1].T
        self._mean, products[0, 0] = float(products[0, 0]), 0
        self._spread = max(float(np.linalg.norm(products)), 1e-3)

    @classmethod
    def fit(cls, images: Floats, sentences: Floats) -> Self:
        return cls(np.stack([_pca(images), _pca(sentences)]).astype(np.float32))

    def standardise(self, match: Floats) -> Floats:
        return (match - self._mean) / self._spread

    def of_frames(self, embeddings: Floats) -> ChanceStats:
        return self._chance(embeddings, *self.table)

    def frame_bias(self, embeddings: Floats) -> Floats:
        """Each frame's chance bias, in units of cosine similarity."""
        return self.of_frames(embeddings).bias * self._spread

    def of_sentence(self, embedding: Floats) -> ChanceStats:
        return self._chance(embedding, *self.table[::-1])

    def sentence_bias(self, embedding: Floats) -> float:
        return float(self.of_sentence(embedding).bias * self._spread)

    def _chance(self, embeddings: Floats, same: Floats, other: Floats) -> ChanceStats:
        projected, typicality = embeddings @ other.T, embeddings @ same[0] - same[0] @ same[0]
        spread = np.linalg.norm(projected[..., 1:], axis=-1) / self._spread
        return ChanceStats(self.standardise(projected[..., 0]), spread - 1, typicality)


def _pca(rows: Floats) -> Floats:
    variances, directions = np.linalg.eigh(np.cov(rows.T, bias=True))
    scaled = (directions * np.sqrt(variances.clip(min=0))).T[-_DIRECTIONS:]
    return np.vstack([rows.mean(axis=0), scaled])
