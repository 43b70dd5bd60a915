"""A moment on its way to the results."""

import math
from dataclasses import dataclass

from vidspan.core.features import VideoFeatures
from vidspan.search.scope import Video

SIZE_WEIGHT = 1.2  # log-odds; from `benchmarks/library_scores.py`
_USUAL_SECONDS = 160.0  # the length of the videos on which scores are calibrated


@dataclass(frozen=True, eq=False)
class Candidate:
    video: Video
    start: float
    end: float
    score: float
    matched: tuple[str, ...]
    said: str | None = None
    footage: VideoFeatures | None = None  # the moment itself, if it was seen

    def overlap(self, other: "Candidate") -> float:
        """Seconds."""
        if self.video.file.content != other.video.file.content:
            return 0.0
        return max(min(self.end, other.end) - max(self.start, other.start), 0.0)


def allowing_for_size(score: float, other_seconds: float) -> float:
    """The more there is to search, the better the best of chance matches, so odds are divided."""
    divisor = math.exp(SIZE_WEIGHT * size_term(other_seconds))
    return score / (score + (1 - score) * divisor)


def size_term(other_seconds: float) -> float:
    """The best of n draws grows as the root of log n. This is 0 where there is only one video."""
    return math.sqrt(1 + math.log1p(other_seconds / _USUAL_SECONDS)) - 1


def either(one: float, other: float) -> float:
    """The probability that at least one of two independent things holds."""
    return 1 - (1 - one) * (1 - other)
