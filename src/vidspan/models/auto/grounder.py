"""The default model: it proposes spans, gathers their evidence, and scores them."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats, Indices
from vidspan.models.auto.evidence import evidence_for
from vidspan.models.auto.exclusion import exclusion_evidence
from vidspan.models.auto.feedback.ranking import Feedback
from vidspan.models.auto.footage import Footage
from vidspan.models.auto.matches import Matches
from vidspan.models.auto.perceptron import Perceptron
from vidspan.models.auto.proposers import place_count, propose, propose_tracks
from vidspan.models.auto.reading import SentenceReader
from vidspan.models.auto.review import Review
from vidspan.models.auto.scorer import Scorer
from vidspan.models.checkpoints.converted import ConvertedGrounder
from vidspan.models.grounder import NO_TRACK, BatchGrounder, Grounder, Grounding


class Proposals(NamedTuple):
    spans: Floats
    tracks: Indices
    evidence: dict[str, Floats]
    matches: Matches
    is_refused: bool


class Proposer:
    """Everything before the scorer, which fitting and searching share."""

    def __init__(self, network: ConvertedGrounder, reader: SentenceReader) -> None:
        self.network, self.reader = network, reader
        self.proposing: Grounder = network
        self._footage = WeakKeyDictionary[VideoFeatures, Footage]()

    def with_tuned(self, network: Grounder) -> Self:
        """A copy in which a user's network proposes. The two analyse each video only once."""
        tuned = copy(self)
        tuned.proposing = network
        return tuned

    def __call__(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures]
    ) -> Iterator[Proposals]:
        counts = [place_count(video.duration) for video in videos]
        by_network = self.proposing.ground_each(videos, queries, max(counts))
        for video, query, found, count in zip(videos, queries, by_network, counts, strict=True):
            own = found.best(count)  # as many as it would give this video alone
            matches = self.matches(video, query)
            # The encoder takes "no cars" for "cars". So a denial is answered only by the times at
            # which a still camera has no track.
            lulls = matches.footage.lulls
            gets_lulls = matches.reading.wants_absence and len(lulls) > 0
            if gets_lulls:
                spans, tracks = lulls, np.full(len(lulls), NO_TRACK)
            elif query.is_about_tracks and matches.footage.camera:
                spans, tracks = propose_tracks(matches)
            else:
                spans, tracks = propose(matches, own.spans)
            yield Proposals(
                spans=spans,
                tracks=tracks,
                evidence=evidence_for(spans, tracks, matches, own),
                matches=matches,
                is_refused=matches.reading.is_denial and not gets_lulls,
            )

    def matches(self, video: VideoFeatures, query: QueryFeatures) -> Matches:
        stats = self.network.stats
        if video not in self._footage:
            self._footage[video] = Footage(video, stats)
        return Matches(self._footage[video], video, query, self.reader(query.embedding), stats)


@dataclass(eq=False)
class AutoGrounder(BatchGrounder):
    proposer: Proposer
    scorer: Scorer
    review: Review
    excluder: Perceptron  # its logit is positive for a moment that shows what `--not` names
    feedback: Feedback

    def __post_init__(self) -> None:
        self.encoders = self.proposer.proposing.encoders

    @property
    def min_score(self) -> float:
        return self.scorer.threshold

    def prepare(self, progress: Progress) -> None:
        self.proposer.proposing.prepare(progress)

    def is_denial(self, query: QueryFeatures) -> bool:
        return self.proposer.reader(query.embedding).is_denial

    def relevance(self, frames: Floats, query: QueryFeatures) -> Floats:
        return self.proposer.network.relevance(frames, query)

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        groundings = []
        for proposals in self.proposer(videos, queries):
            numbers, scores = self.scorer.moments(proposals.spans, proposals.evidence)
            grounding = Grounding(
                spans=proposals.spans[numbers[:count]],
                scores=scores[:count],
                saliency=proposals.matches.relevance.values,
                tracks=proposals.tracks[numbers[:count]],
                is_refused=proposals.is_refused,
            )
            groundings.append(grounding)
        return groundings

    def shows_too(
        self, video: VideoFeatures, found: Grounding, wanted: QueryFeatures, other: QueryFeatures
    ) -> NDArray[np.bool_]:
        if not wanted.text or self.is_denial(other):  # which the comparison was not fitted for
            return super().shows_too(video, found, wanted, other)
        ours, theirs = (self.proposer.matches(video, query) for query in (wanted, other))
        tracks = np.array([found.track(number) for number in range(len(found.spans))])
        return self.excluder(exclusion_evidence(found.spans, tracks, ours, theirs)) > 0
