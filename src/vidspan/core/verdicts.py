"""What a user has said of one sentence in one video."""

import unicodedata
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import RIGHT_IOU, Floats, are_alike, as_spans, pairwise_iou


def sentence_key(sentence: str) -> str:
    """Verdicts hold for a sentence in any letter case, and however it is spaced."""
    return unicodedata.normalize("NFC", " ".join(sentence.casefold().split()))


def _none() -> Floats:
    return as_spans([])


@dataclass(frozen=True, eq=False)
class Judged:
    """Each field is (spans, 2), in seconds."""

    accepted: Floats = field(default_factory=_none)
    rejected: Floats = field(default_factory=_none)
    exhausted: Floats = field(default_factory=_none)  # where nothing matches but what is accepted

    def __add__(self, other: "Judged") -> "Judged":
        return Judged(
            accepted=np.unique(np.vstack([self.accepted, other.accepted]), axis=0),
            rejected=np.vstack([self.rejected, other.rejected]),
            exhausted=np.vstack([self.exhausted, other.exhausted]),
        )

    def shifted(self, seconds: float) -> "Judged":
        return Judged(self.accepted + seconds, self.rejected + seconds, self.exhausted + seconds)

    def settles(self, spans: Floats, is_one_thing: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether each span has its verdict already, so that it is no new moment.

        A verdict names no thing. So of several that are in view at once, it is taken for the one
        whose times fit it best.
        """
        overlaps = pairwise_iou(spans, np.vstack([self.accepted, self.rejected]))
        is_same = overlaps >= RIGHT_IOU
        is_closest = overlaps >= overlaps[is_one_thing].max(axis=0, initial=0)
        is_inside = are_alike(spans[:, None], self.accepted).any(axis=1)
        is_settled = np.where(
            is_one_thing, (is_same & is_closest).any(axis=1), is_same.any(axis=1) | is_inside
        )
        middles = spans.mean(axis=1, keepdims=True)
        is_exhausted = (self.exhausted[:, 0] <= middles) & (middles <= self.exhausted[:, 1])
        return np.asarray(is_settled | is_exhausted.any(axis=1))
