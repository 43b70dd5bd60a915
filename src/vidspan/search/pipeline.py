"""The search pipeline, which `find`, `Library` and the HTTP API all call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from vidspan.core.features import Curve
from vidspan.core.limits import MAX_RESULTS
from vidspan.models.grounder import Grounder
from vidspan.search.duplicates import drop_duplicates
from vidspan.search.grounding import ground
from vidspan.search.lengths import with_lengths
from vidspan.search.montage import features_of
from vidspan.search.ranking import non_increasing, rank
from vidspan.search.scope import Scope
from vidspan.streams.retriever import Candidate, Retriever
from vidspan.streams.spec import StreamSpec

_DEPTHS = (20, 80, 320, MAX_RESULTS)  # moments; the first fills a page despite duplicates


@dataclass(frozen=True, eq=False)
class Searcher:
    """One query, encoded and ready to be run over any scope."""

    retrievers: dict[StreamSpec, Retriever]
    grounder: Grounder

    def search(
        self,
        scope: Scope,
        min_score: float | None,
        lengths: tuple[float, float],
        page: slice,
        keeps: Callable[[Candidate], bool] = lambda moment: True,
    ) -> list[Candidate]:
        """Retrieves, grounds and ranks candidates, drops duplicates, and returns one page."""

        def best(depth: int) -> list[Candidate]:
            grounded = []
            for stream, retriever in self.retrievers.items():
                index, query = scope.index(stream), retriever.grounding_query
                candidates = retriever.retrieve(index, depth) if index.videos else []
                if query and candidates:
                    query = replace(query, lengths=lengths)
                    candidates = ground(candidates, query, self.grounder, index, depth)
                else:  # one that misses a threshold of its own must not end the list
                    candidates = [c for c in candidates if c.min_score is None or is_match(c)]
                grounded.append(scope.verified(candidates))
            return rank(grounded)[:depth]

        def is_match(moment: Candidate) -> bool:
            default = moment.min_score or self.grounder.min_score
            return moment.score >= (default if min_score is None else min_score)

        matches = takewhile(is_match, _deepening(best))
        fitting = with_lengths(filter(keeps, matches), lengths)
        return list(islice(non_increasing(drop_duplicates(fitting)), page.start, page.stop))

    def curve(self, scope: Scope) -> Curve | None:
        """Returns the grounder's saliency curve for a scope of one video."""
        for stream, retriever in self.retrievers.items():
            if (query := retriever.grounding_query) and (index := scope.index(stream)).videos:
                (whole,) = retriever.retrieve(index, 1)
                return self.grounder.curve(features_of(whole), query)
        return None


def _deepening(best: Callable[[int], list[Candidate]]) -> Iterator[Candidate]:
    """Searches deeper only when asked for more, in rounds that do not depend on the page."""
    for depth in _DEPTHS:
        yield from (moments := best(depth))
        if len(moments) <= depth // 4:  # no more than the round before could hold
            return
