"""Applies the weights that release bf5835a's `vidspan train ranker` fitted to a user's labels.

They say how often other footage matches a query as well as a moment does. That release weighed
this by the library's size. Here it is always the size that they were fitted at, so that a moment
scores the same in any library. `docs/internals/auto.md` has the format.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.probability import logit, sigmoid
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.models.checkpoints.config import reading_checkpoint
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.grounder import BatchGrounder, Grounder, Grounding

FILE, _FORMAT_VERSION = "ranker.safetensors", 1
_SCENE, _TRACK = 0, 2  # the rows of its weights, for a moment of frames and for one of crops
_OF_QUERY = slice(7, None)  # the terms that depend on the query alone
# Part of the format, as the weights were fitted to terms that are scaled like this.
_TYPICALITY_SPREAD, _WHITENED_SPREAD, _LOOKALIKE_COSINE = 0.1, 0.06, 0.15
_BEST_IMAGES, _BEST_PROTOTYPES, _MAX_LOGIT, _PER_NONSENSE = 16, 4, 8.0, 3.0


class RankedGrounder(BatchGrounder):
    """Scores another model's moments again. Its threshold stays where the ranker put it."""

    def __init__(self, inner: Grounder, folder: Path) -> None:
        self._inner, self.encoders = inner, inner.encoders
        with reading_checkpoint(folder):
            stored = safetensors.numpy.load((folder / FILE).read_bytes())
            if stored["version"] > _FORMAT_VERSION:
                raise VidspanError(f"{FILE} is of a later version of vidspan")
            self._arrays = {name: array.astype(np.float32) for name, array in stored.items()}
            self._stats = EmbeddingStats(stored["stats"])
            self._size = float(np.expm1(stored["seen.growth"] * stored["seen.largest"]))

    @property
    def min_score(self) -> float:
        return self._inner.min_score

    def prepare(self, progress: Progress) -> None:
        self._inner.prepare(progress)

    def is_denial(self, query: QueryFeatures) -> bool:
        return self._inner.is_denial(query)

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        found = self._inner.ground_each(videos, queries, count)
        return list(map(self._ranked, found, videos, queries))

    def terms(self, images: Floats, seconds: Floats, query: Floats) -> Floats:
        """What the ranker knows of a moment that shows each image for so many seconds."""
        stats, wording = self._stats, self._arrays["wording"]
        centred = query - stats.table[1, 0]
        whitened = l2_normalise(centred - wording @ centred @ wording) / _WHITENED_SPREAD

        def whitened_match(embeddings: Floats) -> Floats:
            return l2_normalise(l2_normalise(embeddings) - stats.table[0, 0]) @ whitened

        pooled, cosines = l2_normalise(seconds @ images), images @ query
        best = images[np.argsort(-cosines)[:_BEST_IMAGES]]
        smoothed = np.exp((best @ images.T - 1) / _LOOKALIKE_COSINE) @ images
        prototypes = np.sort(self._arrays["prototypes"] @ query)[-_BEST_PROTOTYPES:]
        of_images, of_query = stats.of_frames(pooled), stats.of_sentence(query)
        terms = [
            stats.standardise(pooled @ query),
            stats.standardise(cosines.max()),
            whitened_match(pooled),
            whitened_match(smoothed).max(),
            of_images.mean,
            of_images.spread,
            np.log(len(images)),
            of_query.mean,
            of_query.spread,
            stats.standardise(prototypes.mean()),
            of_query.typicality / _TYPICALITY_SPREAD,
            1.0,
        ]
        return np.array(terms)

    def _ranked(self, found: Grounding, video: VideoFeatures, query: QueryFeatures) -> Grounding:
        arrays, threshold, logits = self._arrays, logit(np.array(self.min_score)), []
        for number, own in enumerate(logit(found.scores)):
            if (is_crop := video.regions.tracks == found.track(number)).any():
                row, spans = _TRACK, video.regions.spans[is_crop]
                images, seconds = video.regions.embeddings[is_crop], np.diff(spans)[:, 0]
            else:
                row, part = _SCENE, video.during(found.spans[number])
                images, seconds = part.embeddings, np.diff(part.edges)
            terms = self.terms(images, seconds, query.embedding)
            known = np.append(terms, own.clip(-_MAX_LOGIT, _MAX_LOGIT))
            by_chance = np.exp(-known @ arrays["seen.weights"][row])
            tolerated = np.exp(terms[_OF_QUERY] @ arrays["seen.tolerated"][row])
            odds_against = np.exp(-own) + self._size * by_chance
            limit = np.exp(-threshold) + self._size * tolerated
            logits.append(threshold + np.log(limit / odds_against))
        nonsense = query.text.isascii() * max(np.append(query.embedding, 1) @ arrays["nonsense"], 0)
        scores = sigmoid(np.array(logits) - _PER_NONSENSE * nonsense)
        return replace(found, scores=scores).best(len(scores))
