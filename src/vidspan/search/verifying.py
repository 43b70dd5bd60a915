"""The second look: shows moments' best frames to a verifier, and scores them again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidspan.core.errors import VideoError
from vidspan.core.progress import Progress
from vidspan.encoders.verifier.asking import Asker
from vidspan.encoders.verifier.interface import VerifierError
from vidspan.models.auto.review import SURE, Review
from vidspan.streams.candidate import Candidate, Video


@dataclass
class SecondLook:
    """Serves one search, or one batch of them. A moment that it cannot check stays as it is."""

    asker: Asker
    review: Review
    progress: Progress
    failure: str | None = None  # after which it asks nothing, as each try may take a time-out
    unreadable: set[Video] = field(default_factory=set)

    def checked(
        self,
        moment: Candidate,
        sentence: str,
        exclude: tuple[str, ...],
        is_match: Callable[[Candidate], bool],
    ) -> Candidate:
        """What is no match after the first answer is not asked about what to `exclude`."""
        if self.failure:
            return moment
        video = moment.video
        try:
            reviewed = self._reviewed(moment, self._ask(sentence, video, moment.best_time))
            is_excluded = is_match(reviewed) and any(
                self._ask(text, video, moment.best_time) > 0 for text in exclude
            )
        except VerifierError as error:
            self.failure = f"The verifier {self.asker.verifier.name} failed ({error})"
            return moment
        except VideoError:
            self.unreadable.add(video)
            return moment
        return replace(reviewed, is_excluded=is_excluded, is_verified=True)

    def at_best(self, moment: Candidate) -> Candidate:
        """The moment as it would be after the surest "yes"."""
        return self._reviewed(moment, math.inf)

    def _reviewed(self, moment: Candidate, log_odds: float) -> Candidate:
        review = self.review
        if not moment.is_refused:
            score = review.score(moment.score, moment.min_score, log_odds)
        elif log_odds >= SURE:
            score = review.score(review.threshold, review.threshold, log_odds)
        else:  # a small model leans to "yes" for "no cars" whether or not it sees one
            return moment
        return replace(moment, score=score, min_score=review.threshold)

    def _ask(self, sentence: str, video: Video, time: float) -> float:
        return self.asker.log_odds(sentence, Path(video.path), time, video.duration, self.progress)
