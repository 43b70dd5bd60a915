"""Takes a page's candidates from the ranking, and lists them before or after their second look."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from vidspan.models.auto.review import MOMENTS_COMPARED
from vidspan.search.fusing import best_first
from vidspan.search.pipeline import Limits
from vidspan.search.verifying import SecondLook
from vidspan.streams.candidate import Candidate

Take = Callable[[Limits, slice], list[Candidate]]  # searches, and returns those places


@dataclass
class Page:
    candidates: list[Candidate]  # in the order of their first scores
    places: slice  # that the page takes of them
    limits: Limits
    has_more: bool = False
    refused: int = 0  # matches that ceased to be so when they were checked

    def checks(
        self, look: SecondLook, sentence: str, exclude: tuple[str, ...] = ()
    ) -> Iterator[Candidate]:
        """Checks the candidates one by one, and yields each as it now is.

        It does not ask about one that no answer could bring onto the page.
        """
        is_match = self.limits.is_match
        for number, before in enumerate(self.candidates):
            if before.is_accepted:  # the user has seen it
                yield before
                continue
            after = look.at_best(before)
            if look.failure or self._would_be_shown(after, number):
                after = look.checked(before, sentence, exclude, is_match)
            self.candidates[number] = after
            self.refused += is_match(before) and not is_match(after)
            yield after

    def moments(self) -> list[Candidate]:
        """Checked moments change places within fixed groups, so no two pages list the same one.

        One that is refused leaves a place empty, at the end of its group.
        """
        if not any(moment.is_verified for moment in self.candidates):
            return list(filter(self._is_listed, self.candidates[self.places]))
        ordered = []
        for first in range(0, len(self.candidates), MOMENTS_COMPARED):
            group = best_first(self.candidates[first : first + MOMENTS_COMPARED])
            ordered += sorted(group, key=self._is_listed, reverse=True)
        return best_first(filter(self._is_listed, ordered[self.places]))

    def _would_be_shown(self, moment: Candidate, number: int) -> bool:
        """Whether it could still earn a place, given the earlier ones of its group."""
        first = number - number % MOMENTS_COMPARED
        earlier = filter(self._is_listed, self.candidates[first:number])
        place = first + sum(other.score > moment.score for other in earlier)
        return self.limits.is_match(moment) and place < (self.places.stop or math.inf)

    def _is_listed(self, moment: Candidate) -> bool:
        return self.limits.is_match(moment) and not moment.is_excluded


def page_of(take: Take, limits: Limits, places: slice, *, peeks: bool = False) -> Page:
    """`places` may have no stop. It `peeks` at one more, to tell whether another page follows."""
    group = MOMENTS_COMPARED if limits.will_be_checked else 1
    first = places.start - places.start % group
    if places.stop is None:
        page = Page(take(limits, slice(first, None)), slice(places.start - first, None), limits)
    else:
        stop = places.stop + -places.stop % group
        found = take(limits, slice(first, stop + peeks))
        own = slice(places.start - first, places.stop - first)
        page = Page(found[: stop - first], own, limits, has_more=len(found) > own.stop)
    if limits.will_be_checked and first == 0 and not page.candidates:
        # The verifier may see what the first score missed. For a denial, that score says little.
        nearest = take(limits._replace(min_score=0.0), slice(0, MOMENTS_COMPARED))
        page.candidates = [m for n, m in enumerate(nearest) if n == 0 or m.is_refused]
    return page
