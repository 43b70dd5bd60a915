"""Decides which searches get a second look."""

from vidspan.api.request import Request
from vidspan.core.progress import Progress
from vidspan.encoders.verifier.choice import Choice, choose_verifier
from vidspan.models.auto.checkpoint import shipped_review
from vidspan.models.auto.grounder import AutoGrounder
from vidspan.models.grounder import Grounder
from vidspan.search.verifying import SecondLook


class Verification:
    """The user's `--verify` and `--verify-model`. A bad one fails at once; none loads yet."""

    def __init__(self, verify: Choice = None, verify_model: str | None = None) -> None:
        self._asker = choose_verifier(verify, verify_model)

    @property
    def is_off(self) -> bool:
        return self._asker is None

    def second_look(
        self, request: Request, grounder: Grounder, progress: Progress
    ) -> SecondLook | None:
        if not (self._asker and request.is_about_one_frame):
            return None
        review = grounder.review if isinstance(grounder, AutoGrounder) else shipped_review()
        return SecondLook(self._asker, review, progress)
