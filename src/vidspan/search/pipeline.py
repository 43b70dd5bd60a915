"""The search pipeline, which `find`, `Library` and the HTTP API all call."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from typing import NamedTuple

from vidspan.core.features import Curve, QueryFeatures, VideoFeatures
from vidspan.core.limits import MAX_RESULTS
from vidspan.models.grounder import Grounder
from vidspan.models.ranker.ranker import Ranker
from vidspan.search import ranking
from vidspan.search.duplicates import Duplicates, distinct
from vidspan.search.grounding import features_of, ground, images_of
from vidspan.search.lengths import with_lengths
from vidspan.search.ranking import Scorer
from vidspan.search.scope import Scope
from vidspan.search.sequences import followed
from vidspan.streams.retriever import Candidate, Retriever, Video
from vidspan.streams.spec import IndexOptions, StreamSpec

_FIRST_DEPTH, _DEEPENING = 24, 4  # segments or lines; half as many moments fill a page
Scorers = dict[StreamSpec, Scorer]


class Limits(NamedTuple):
    min_score: float | None = None  # or else each moment's own threshold
    lengths: tuple[float, float] = (0.0, float("inf"))
    keeps: Callable[[Candidate], bool] = lambda moment: True
    max_gap: float = 0.0  # seconds, before what must follow
    max_depth: float = MAX_RESULTS  # as a filter that nothing passes would have all of it searched

    def is_match(self, moment: Candidate) -> bool:
        return moment.score >= (moment.min_score or 0 if self.min_score is None else self.min_score)


@dataclass(frozen=True, eq=False)
class Searcher:
    """One query, encoded and ready to be run over any scope."""

    retrievers: dict[StreamSpec, Retriever]
    grounder: Grounder
    ranker: Ranker
    excluded: tuple["Searcher", ...] = ()  # for what a moment must not show
    then: "Searcher | None" = None  # for what must follow it

    @property
    def options(self) -> IndexOptions:
        return next(iter(self.retrievers)).options

    def search(
        self, scope: Scope, limits: Limits, scorers: Scorers | None = None
    ) -> Iterator[Candidate]:
        """Retrieves, grounds and ranks, and yields the distinct matches for as long as asked.

        With the `scorers` of a wider scope, moments score as they would there.
        """
        duplicates = Duplicates(scope, self.options)
        first = limits._replace(lengths=Limits().lengths) if self.then else limits
        matches = self._wanted(self._matches(scope, first, scorers, duplicates.notice), scope)
        if self.then:
            matches = followed(matches, cache(partial(self._next, scope, first)), limits.max_gap)
        fitting = with_lengths(filter(limits.keeps, matches), limits.lengths)
        return ranking.non_increasing(duplicates.drop(fitting))

    def search_features(self, video: VideoFeatures, limits: Limits) -> Iterator[Candidate]:
        """As `search` of a scope of one video, for frames that need not be in a library."""
        whole = Candidate(
            video=Video(name="", path="", content="", duration=video.duration),
            start=0.0,
            end=video.duration,
            score=0.0,
            matched=("seen",),
            features=video,
        )
        scorers = {s: Scorer(self.grounder, self.ranker, other_seconds=0) for s in self.retrievers}
        matches = self._rounds(lambda stream, depth: [whole], limits, scorers)
        return ranking.non_increasing(distinct(with_lengths(matches, limits.lengths)))

    def scorers(self, scope: Scope, limits: Limits) -> Scorers:
        """Returns a scope's scorers after its first round, for searching it video by video."""
        scorers = self._scorers(scope)
        next(self._matches(scope, limits._replace(max_depth=0), scorers), None)
        return scorers

    def _scorers(self, scope: Scope) -> Scorers:
        known = self.grounder, self.ranker
        return {stream: Scorer(*known, scope.other_seconds(stream)) for stream in self.retrievers}

    def curve(self, scope: Scope) -> Curve | None:
        """Returns the grounder's saliency curve for a scope of one video."""
        for stream, retriever in self.retrievers.items():
            if (query := retriever.grounding_query) and (index := scope.index(stream)).videos:
                (whole,) = retriever.retrieve(index, 1)
                return self.grounder.curve(features_of(whole), query)
        return None

    def _matches(
        self,
        scope: Scope,
        limits: Limits,
        scorers: Scorers | None = None,
        on_round: Callable[[list[Candidate]], None] = lambda matches: None,
    ) -> Iterator[Candidate]:
        def retrieve(stream: StreamSpec, depth: int) -> list[Candidate]:
            index = scope.index(stream)
            return self.retrievers[stream].retrieve(index, depth) if index.videos else []

        return self._rounds(retrieve, limits, scorers or self._scorers(scope), on_round)

    def _rounds(
        self,
        retrieve: Callable[[StreamSpec, int], list[Candidate]],
        limits: Limits,
        scorers: Scorers,
        on_round: Callable[[list[Candidate]], None] = lambda matches: None,
    ) -> Iterator[Candidate]:
        """Searches deeper only when asked for more, in rounds that do not depend on the page."""
        for depth in (_FIRST_DEPTH * _DEEPENING**number for number in count()):
            by_stream = [
                scorers[stream](
                    self._found(stream, retrieve(stream, depth), limits, depth),
                    retriever.grounding_query,
                )
                for stream, retriever in self.retrievers.items()
            ]
            on_round(matches := list(filter(limits.is_match, ranking.merged(by_stream))))
            if depth >= limits.max_depth or not any(moment.is_frontier for moment in matches):
                yield from matches
                return
            yield from matches[: depth // 2]

    def _found(
        self, stream: StreamSpec, found: list[Candidate], limits: Limits, depth: int
    ) -> list[Candidate]:
        if query := self.retrievers[stream].grounding_query:
            return list(ground(found, replace(query, lengths=limits.lengths), self.grounder, depth))
        held = depth // _DEEPENING  # by the round before
        return [replace(c, is_frontier=n >= held) for n, c in enumerate(ranking.best_first(found))]

    def _wanted(self, matches: Iterable[Candidate], scope: Scope) -> Iterator[Candidate]:
        """Leaves out the moments that show, say or sound like what is excluded."""

        def by_images(other: Searcher) -> dict[StreamSpec, QueryFeatures]:
            """The streams in which the ranker can judge a moment's own images."""
            pairs = other.retrievers.items() if self.ranker.usual else ()
            return {stream: query for stream, r in pairs if (query := r.grounding_query)}

        @cache
        def mentions(other: Searcher, video: Video) -> list[Candidate]:
            rest = {s: r for s, r in other.retrievers.items() if s not in by_images(other)}
            searcher = replace(other, retrievers=rest)
            return list(searcher._matches(scope.video(video), Limits())) if rest else []

        def has(moment: Candidate, other: Searcher) -> bool:
            queries = by_images(other).values() if moment.features else ()
            return any(self.ranker.is_shown(images_of(moment), query) for query in queries) or any(
                moment.is_like(mention) for mention in mentions(other, moment.video)
            )

        return (m for m in matches if not any(has(m, other) for other in self.excluded))

    def _next(self, scope: Scope, limits: Limits, video: Video) -> list[Candidate]:
        """The matches in one video of what must follow."""
        assert self.then
        return list(self._wanted(self.then._matches(scope.video(video), limits), scope))
