"""The one search, which `find`, `Library`, `predict`, HTTP and MCP all use.

retrieve ─▶ join files ─▶ ground (propose, score) ─▶ fuse streams ─▶ select ─▶ verify (`pages`)
"""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import chain, count
from typing import NamedTuple

from vidspan.core.features import Curve, VideoFeatures
from vidspan.core.limits import MAX_RESULTS
from vidspan.models.grounder import Grounder
from vidspan.search.across_files import across_files
from vidspan.search.duplicates import Duplicates, distinct
from vidspan.search.exclusions import without
from vidspan.search.fusing import best_first, fused
from vidspan.search.grounding import features_of, ground
from vidspan.search.lengths import with_lengths
from vidspan.search.recordings import recordings_in
from vidspan.search.scope import Scope
from vidspan.search.sequences import followed
from vidspan.search.verdicts import Verdicts
from vidspan.search.where import Where
from vidspan.streams.candidate import Candidate, Video
from vidspan.streams.retriever import Retriever
from vidspan.streams.spec import IndexOptions, StreamSpec

_FIRST_DEPTH, _DEEPENING = 24, 4  # segments or lines; half as many moments fill a page
_Retrieve = Callable[[StreamSpec, int], list[Candidate]]  # takes the depth


class Limits(NamedTuple):
    min_score: float | None = None  # or else each moment's own threshold
    lengths: tuple[float, float] = (0.0, math.inf)
    keeps: Callable[[Candidate], bool] = lambda moment: True
    max_gap: float = 0.0  # seconds, before what must follow
    max_depth: float = MAX_RESULTS  # as a filter that nothing passes would have all of it searched
    will_be_checked: bool = False  # by a verifier
    where: Where = Where()

    def is_match(self, moment: Candidate) -> bool:
        return moment.score >= (moment.min_score if self.min_score is None else self.min_score)

    def is_candidate(self, moment: Candidate) -> bool:
        """A verifier may lift a likely moment over a threshold that the user has raised."""
        return self.is_match(moment) or (self.will_be_checked and moment.score >= moment.min_score)


@dataclass(frozen=True, eq=False)
class Searcher:
    """One query, encoded and ready to be run over any scope."""

    retrievers: dict[StreamSpec, Retriever]
    grounder: Grounder
    excluded: tuple["Searcher", ...] = ()  # for what a moment must not show
    then: "Searcher | None" = None  # for what must follow it
    verdicts: Verdicts = field(default_factory=Verdicts)

    @property
    def options(self) -> IndexOptions:
        return next(iter(self.retrievers)).options

    @property
    def is_denial(self) -> bool:
        queries = (retriever.grounding_query for retriever in self.retrievers.values())
        return any(map(self.grounder.is_denial, filter(None, queries)))

    def search(
        self,
        scope: Scope,
        limits: Limits,
        on_excluded: Callable[[Candidate], None] = lambda moment: None,
    ) -> Iterator[Candidate]:
        """Yields the distinct matches, for as long as they are asked for."""

        @cache
        def within(searcher: Searcher, limits: Limits, *paths: str) -> list[Candidate]:
            return list(
                searcher._matches(searcher._retrieve_from(scope.at(*paths), math.inf), limits)
            )

        def near(searcher: Searcher, limits: Limits, moment: Candidate) -> list[Candidate]:
            videos = moment.chain.videos if moment.chain else [moment.video]
            return within(searcher, limits, *(video.path for video in videos))

        # What is only seen is compared with the exclusions as it is grounded.
        is_only_seen = all(retriever.grounding_query for retriever in self.retrievers.values())
        exclusions = [partial(near, other, Limits()) for other in self.excluded if not is_only_seen]
        duplicates, retrieve = (
            Duplicates(scope, self.options),
            self._retrieve_from(scope, limits.max_depth),
        )
        moments = self._matches(retrieve, limits, on_round=duplicates.notice)
        moments = without(moments, exclusions, on_excluded, will_be_checked=limits.will_be_checked)
        if self.then:
            then, anywhere = (
                replace(self.then, excluded=self.excluded),
                limits._replace(where=Where()),
            )

            def following(first: Candidate) -> list[Candidate]:
                return list(without(near(then, anywhere, first), exclusions))

            moments = followed(moments, following, limits.max_gap)
        moments = duplicates.in_originals(moments, judged=self.verdicts.by_content)
        if self.verdicts:
            moments = self.verdicts.applied(moments)
        return duplicates.drop(with_lengths(filter(limits.keeps, moments), limits.lengths))

    def search_features(
        self, video: VideoFeatures, limits: Limits, path: str = ""
    ) -> Iterator[Candidate]:
        """As `search` of a scope of one video, for frames that need not be in a library."""
        whole = Candidate(
            video=Video(name=path, path=path, content="", duration=video.duration),
            start=0.0,
            end=video.duration,
            score=0.0,
            matched=("seen",),
            features=video,
        )
        return distinct(with_lengths(self._matches(lambda *_: [whole], limits), limits.lengths))

    def curve(self, scope: Scope) -> Curve | None:
        """Returns the grounder's saliency curve for a scope of one video."""
        for stream, retriever in self.retrievers.items():
            if (query := retriever.grounding_query) and (index := scope.index(stream)).videos:
                (whole,) = retriever.retrieve(index, 1)
                return self.grounder.curve(features_of(whole), query)
        return None

    def _retrieve_from(self, scope: Scope, max_depth: float) -> _Retrieve:
        """With no `max_depth`, all of the scope's frames are read at once."""

        def retrieve(stream: StreamSpec, depth: int) -> list[Candidate]:
            index, retriever = scope.index(stream), self.retrievers[stream]
            if not index.videos:
                return []
            if not retriever.grounding_query:
                return retriever.retrieve(index, depth)

            def whole(path: str) -> Candidate:
                return retriever.retrieve(scope.at(path).index(stream), 1)[0]

            wanted = sys.maxsize if max_depth == math.inf else depth
            segments = retriever.retrieve(index, wanted)
            if self.verdicts:
                segments = self.verdicts.with_their_footage(segments, index, wanted, whole)
            return across_files(segments, recordings_in(scope, self.options), whole)

        return retrieve

    def _matches(
        self,
        retrieve: _Retrieve,
        limits: Limits,
        on_round: Callable[[list[Candidate]], None] = lambda matches: None,
    ) -> Iterator[Candidate]:
        """Searches deeper only when asked for more, in rounds that do not depend on the page.

        A round yields again what earlier ones did, which the caller drops as duplicates.
        """
        for depth in (_FIRST_DEPTH * _DEEPENING**number for number in count()):
            found = {stream: retrieve(stream, depth) for stream in self.retrievers}
            by_stream = [self._moments(*each, depth, limits.where) for each in found.items()]
            matches = list(filter(limits.is_candidate, fused(by_stream)))
            on_round(matches)
            # Where nothing moves as it should, a segment has no moment to tell that more may match.
            signs = chain(matches, *found.values()) if limits.where else matches
            if depth >= limits.max_depth or not any(sign.is_frontier for sign in signs):
                yield from matches
                return
            yield from matches[: depth // 2]

    def _moments(
        self, stream: StreamSpec, found: list[Candidate], depth: int, where: Where
    ) -> list[Candidate]:
        if query := self.retrievers[stream].grounding_query:
            others = (
                (one.grounder, one.retrievers[stream].grounding_query) for one in self.excluded
            )
            exclusions = [(grounder, other) for grounder, other in others if other]
            verdicts = Verdicts() if self.then else self.verdicts  # which are of whole sequences
            return list(
                ground(found, query, self.grounder, depth // 2, exclusions, where, verdicts)
            )
        # Lines are moments already. If one that the last round lacked matches, more may.
        held = depth // _DEEPENING
        return [replace(line, is_frontier=n >= held) for n, line in enumerate(best_first(found))]
