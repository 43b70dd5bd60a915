"""The second look: shows moments' best frames to a verifier, and scores them again."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.progress import Progress
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.interface import VerifierError
from vidspan.models.auto.review import Review
from vidspan.streams.retriever import Candidate, Video


@dataclass
class SecondLook:
    """Serves one search, or one batch of them. A moment that it cannot check stays as it is."""

    asker: Asker
    review: Review
    progress: Progress
    failure: str | None = None  # after which it asks nothing, as each try may take a time-out
    unreadable: set[Video] = field(default_factory=set)

    def checked(self, moment: Candidate, sentence: str, exclude: tuple[str, ...] = ()) -> Candidate:
        if self.failure or moment.min_score == math.inf:  # a denial is refused whatever it shows
            return moment
        video = moment.video
        suspect_time = moment.best_time if moment.excluded_at is None else moment.excluded_at
        try:
            log_odds = self._ask(sentence, video, moment.best_time)
            is_excluded = any(self._ask(text, video, suspect_time) > 0 for text in exclude)
        except VerifierError as error:
            self.failure = f"The verifier {self.asker.verifier.name} failed ({error})"
            return moment
        except VideoError:
            self.unreadable.add(video)
            return moment
        return replace(
            moment,
            score=self.review.score(moment.score, moment.min_score, log_odds),
            min_score=self.review.threshold,
            excluded_at=suspect_time if is_excluded else None,
            is_verified=True,
        )

    def _ask(self, sentence: str, video: Video, time: float) -> float:
        return self.asker.log_odds(sentence, Path(video.path), time, video.duration, self.progress)
