"""What the ranker knows of a span: its similarity to the query, and what is usual for both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vidspan.core.features import VideoFeatures, l2_normalise
from vidspan.core.spans import Floats
from vidspan.models.embedding_stats import EmbeddingStats

TERMS = (
    "pooled cosine",
    "best cosine",
    "pooled whitened cosine",
    "best whitened cosine",
    "images' chance mean",
    "images' chance spread",
    "log of the number of images",
    "query's chance mean",
    "query's chance spread",
    "query's best prototypes",
    "query's typicality",
    "1",
)
OF_QUERY = slice(TERMS.index("query's chance mean"), len(TERMS))
_TYPICALITY_SPREAD = 0.1
_WHITENED_SPREAD = 0.06  # of such a cosine, between unrelated pairs
_LOOKALIKE_COSINE = 0.15  # below 1, at which another image of the span counts 1/e as much
_BEST_IMAGES, _BEST_PROTOTYPES = 16, 4


class Images(NamedTuple):
    """What one span shows."""

    embeddings: Floats  # (images, dim)
    seconds: Floats  # (images,)

    @classmethod
    def of(cls, video: VideoFeatures, span: Floats, *, prefers_crops: bool = False) -> "Images":
        """Takes the frames in a span, or else those of the clips that it touches."""
        crops = video.regions.during(*span) if prefers_crops else None
        if crops and len(crops.spans):
            return cls(crops.embeddings, np.diff(crops.spans)[:, 0])
        clips = slice(*np.searchsorted(video.times, span))
        clips = clips if clips.start < clips.stop else video.clips_during(span)
        edges = video.edges[clips.start : clips.stop + 1].clip(*span)
        return cls(video.embeddings[clips], np.diff(edges).clip(min=1e-3))


@dataclass(frozen=True, eq=False)
class Usual:
    """What is usual for one encoder's images and sentences."""

    stats: EmbeddingStats
    prototypes: Floats  # (prototypes, dim): centres of clusters of scenes
    # (directions, dim): those in which sentences about one moment differ. Whitening shrinks a
    # query along each, by the square of its length.
    wording: Floats
    # (dim + 1,) each: a linear function of a query's embedding, and its offset
    breadth: Floats  # the log-odds that it describes a scene drawn at random
    nonsense: Floats  # the log-odds that it is no language

    def terms(self, spans: Sequence[Images], query: Floats) -> Floats:
        """(spans, len(TERMS)). Similarities are in standard deviations of chance ones."""
        whitened, pooled, best = self._whitened(query), [], []
        for images, seconds in spans:
            cosines = images @ query
            centres = images[np.argsort(-cosines)[:_BEST_IMAGES]]
            smoothed = np.exp((centres @ images.T - 1) / _LOOKALIKE_COSINE) @ images
            pooled.append(seconds @ images)
            best.append((cosines.max(), self._match(smoothed, whitened).max(), len(images)))
        cosines, matches, counts = np.array(best).T
        return self._terms(l2_normalise(np.array(pooled)), cosines, matches, counts, query)

    def terms_of_each(self, images: Floats, query: Floats) -> Floats:
        """As `terms`, for spans of one image each."""
        whitened = self._match(images, self._whitened(query))
        return self._terms(images, images @ query, whitened, np.ones(len(images)), query)

    def _terms(
        self, pooled: Floats, best: Floats, best_whitened: Floats, counts: Floats, query: Floats
    ) -> Floats:
        stats = self.stats
        of_images, of_query = stats.of_frames(pooled), stats.of_sentence(query)
        columns = (
            stats.standardise(pooled @ query),
            stats.standardise(best),
            self._match(pooled, self._whitened(query)),
            best_whitened,
            of_images.mean,
            of_images.spread,
            np.log(counts),
            of_query.mean,
            of_query.spread,
            stats.standardise(np.sort(self.prototypes @ query)[-_BEST_PROTOTYPES:].mean()),
            of_query.typicality / _TYPICALITY_SPREAD,
            1.0,
        )
        return np.column_stack(np.broadcast_arrays(*columns))

    def _whitened(self, query: Floats) -> Floats:
        centred = query - self.stats.table[1, 0]
        return l2_normalise(centred - self.wording @ centred @ self.wording) / _WHITENED_SPREAD

    def _match(self, images: Floats, whitened: Floats) -> Floats:
        return l2_normalise(l2_normalise(images) - self.stats.table[0, 0]) @ whitened


def probe(weights: Floats, query: Floats) -> float:
    return float(query @ weights[:-1] + weights[-1])
