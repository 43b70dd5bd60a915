"""Fits how much a verifier's answer counts, on moments that were scored out of fold."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from vidspan.core.errors import VidspanError
from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import RIGHT_IOU, pairwise_iou
from vidspan.datasets.example import Example
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.interface import VerifierError
from vidspan.models.auto.review import MOMENTS_COMPARED, Review, review_terms
from vidspan.models.grounder import Grounder
from vidspan.training.data.base import true_windows

_RIGHT_KEPT = 0.96  # as many queries get a right first moment as without a verifier, times this
_MIN_WEIGHTS = (0.05, 0.0, -np.inf)  # however poor the fit, no evidence counts against itself


class Check(NamedTuple):
    score: float
    threshold: float
    log_odds: float
    is_right: bool


def checks_of(
    case: tuple[Example, VideoFeatures, QueryFeatures],
    file: Path,
    grounder: Grounder,
    asker: Asker,
    progress: Progress,
) -> Iterator[Check]:
    """Checks what a search would: the first moment, and the page's others that are matches."""
    example, video, query = case
    found = grounder.ground(video, query, MOMENTS_COMPARED)
    ious = pairwise_iou(found.spans, true_windows(example)).max(axis=1, initial=0)
    count = max(int((found.scores >= grounder.min_score).sum()), 1)
    for number in range(0 if found.is_refused else count):
        time, _ = found.best_view(video, query, number)
        try:
            log_odds = asker.log_odds(example.query, file, time, video.duration, progress)
        except VerifierError as error:
            raise VidspanError(
                f"The verifier {asker.verifier.name} failed ({error}). Try again, or leave out "
                "scorer.reviewed."
            ) from error
        yield Check(
            score=float(found.scores[number]),
            threshold=grounder.min_score,
            log_odds=log_odds,
            is_right=bool(ious[number] >= RIGHT_IOU),
        )


def fit_review(pages: Sequence[list[Check]]) -> Review:
    """Each page is one query's checks."""
    checks = [check for page in pages for check in page]
    is_right = [check.is_right for check in checks]
    if len(set(is_right)) < 2:
        raise VidspanError("scorer.reviewed needs both right and wrong moments. Raise it.")
    terms = np.array([review_terms(c.score, c.threshold, c.log_odds) for c in checks])
    fitted = LogisticRegression(fit_intercept=False).fit(terms, is_right)
    weights = tuple(np.maximum(fitted.coef_[0], _MIN_WEIGHTS).round(4).tolist())

    def score(check: Check) -> float:
        return Review(weights, threshold=0.0).score(check.score, check.threshold, check.log_odds)

    pages = list(filter(None, pages))
    firsts = (max(page, key=score) for page in pages)
    rights = sorted((score(first) for first in firsts if first.is_right), reverse=True)
    without = sum(page[0].is_right and page[0].score >= page[0].threshold for page in pages)
    kept = rights[: int(np.ceil(_RIGHT_KEPT * without))]
    return Review(weights, threshold=float(np.floor(100 * min(kept, default=0.5)) / 100))
