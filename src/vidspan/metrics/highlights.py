"""TVSum and YouTube Highlights, as UMT scores them."""

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats
from vidspan.metrics.answers import fit_length

_TVSUM_CLIPS_KEPT = 5


def tvsum_precision(saliency: Floats, ratings: Floats) -> float:
    """Top-5 AP, averaged over raters. `ratings` is (clips, raters)."""
    lower_median = np.sort(ratings, axis=0)[(len(ratings) - 1) // 2]
    ranked = (ratings > lower_median)[_ranking(saliency, len(ratings))]
    return float(_trapezoidal_precision(ranked[:_TVSUM_CLIPS_KEPT]).mean())


def youtube_precision(saliency: Floats, ratings: Floats) -> float:
    return float(_trapezoidal_precision(ratings[_ranking(saliency, len(ratings))] > 0).mean())


def _ranking(saliency: Floats, clips: int) -> NDArray[np.intp]:
    return np.argsort(-fit_length(saliency, clips), kind="stable")


def _trapezoidal_precision(is_hit: NDArray[np.bool_]) -> Floats:
    """Trapezoidal AP from recall 0 and precision 1: (ranks, raters) -> (raters,)."""
    precision = is_hit.cumsum(axis=0) / np.arange(1, len(is_hit) + 1)[:, None]
    before = np.vstack([np.ones_like(precision[:1]), precision[:-1]])
    area: Floats = (is_hit * (before + precision) / 2).sum(axis=0)
    area /= np.maximum(is_hit.sum(axis=0), 1)
    return area
