"""The default model: it proposes spans, gathers their evidence, and scores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.progress import Progress
from vidspan.core.spans import Floats
from vidspan.models.auto.evidence import evidence_for
from vidspan.models.auto.footage import Footage
from vidspan.models.auto.matches import Matches
from vidspan.models.auto.proposers import place_count, propose
from vidspan.models.auto.review import Review
from vidspan.models.auto.scorer import Scorer, SentenceReader
from vidspan.models.grounder import BatchGrounder, Grounding
from vidspan.models.temporal_head.grounder import TemporalHeadGrounder


class Proposals(NamedTuple):
    spans: Floats
    evidence: dict[str, Floats]
    matches: Matches
    is_refused: bool


class Proposer:
    """Everything before the scorer, which fitting and searching share."""

    def __init__(self, network: TemporalHeadGrounder, reader: SentenceReader) -> None:
        self.network, self.reader = network, reader
        self._footage = WeakKeyDictionary[VideoFeatures, Footage]()

    def __call__(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures]
    ) -> Iterator[Proposals]:
        counts = [place_count(video.duration) for video in videos]
        by_network = self.network.ground_each(videos, queries, max(counts))
        for video, query, found, count in zip(videos, queries, by_network, counts, strict=True):
            if video not in self._footage:
                self._footage[video] = Footage(video, self.network.stats)
            # As many as it would give this video alone.
            own = Grounding(found.spans[:count], found.scores[:count], found.saliency)
            matches = Matches(self._footage[video], video, query, own, self.network.stats)
            reading = self.reader(query.embedding)
            # The encoder takes "no cars" for "cars". So a denial is answered only by the times at
            # which a still camera saw nothing.
            lulls = matches.footage.lulls
            gets_lulls = reading.wants_absence and len(lulls) > 0
            spans = lulls if gets_lulls else propose(matches)
            yield Proposals(
                spans=spans,
                evidence=evidence_for(spans, matches, reading),
                matches=matches,
                is_refused=reading.is_denial and not gets_lulls,
            )


@dataclass(eq=False)
class AutoGrounder(BatchGrounder):
    proposer: Proposer
    scorer: Scorer
    review: Review

    def __post_init__(self) -> None:
        self.encoders = self.proposer.network.encoders

    @property
    def min_score(self) -> float:
        return self.scorer.threshold

    def prepare(self, progress: Progress) -> None:
        self.proposer.network.prepare(progress)

    def is_denial(self, query: QueryFeatures) -> bool:
        return self.proposer.reader(query.embedding).is_denial

    def relevance(self, frames: Floats, query: QueryFeatures) -> Floats:
        return self.proposer.network.relevance(frames, query)

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        groundings = []
        for spans, evidence, matches, is_refused in self.proposer(videos, queries):
            numbers, scores = self.scorer.moments(spans, evidence)
            best = numbers[:count]
            grounding = Grounding(
                spans=spans[best],
                scores=scores[:count],
                saliency=matches.relevance.values,
                boxes=_boxes(spans[best], matches),
                is_refused=is_refused,
            )
            groundings.append(grounding)
        return groundings


def _boxes(spans: Floats, matches: Matches) -> Floats:
    """In each span, the box round the track with the best crop, or NaN."""
    regions, boxes = matches.video.regions, np.full((len(spans), 4), np.nan)
    middles = regions.spans.mean(axis=1)
    for box, (start, end) in zip(boxes, spans, strict=True):
        if len(inside := np.flatnonzero((start <= middles) & (middles <= end))):
            track = regions.tracks[inside[matches.crops[inside].argmax()]]
            own = regions.boxes[inside[regions.tracks[inside] == track]]
            box[:] = *own[:, :2].min(axis=0), *own[:, 2:].max(axis=0)
    return boxes
