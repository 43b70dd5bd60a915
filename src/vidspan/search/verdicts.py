"""Applies a user's verdicts on the sentence to the spans that they name, and to others."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import RIGHT_IOU, Floats, Indices, are_alike, as_spans, pairwise_iou
from vidspan.core.verdicts import Judged
from vidspan.models.auto.feedback.examples import Examples
from vidspan.models.auto.feedback.proposals import propose
from vidspan.models.auto.feedback.ranking import Feedback
from vidspan.models.grounder import NO_TRACK, Grounding
from vidspan.streams.candidate import Candidate, Chain
from vidspan.streams.retriever import Retriever, StreamIndex

_AT_A_JOIN = 0.1  # seconds, by which a label may stop short of its file's end


@dataclass(frozen=True, eq=False)
class Verdicts:
    by_content: Mapping[str, Judged] = field(default_factory=dict)
    examples: Examples | None = None
    feedback: Feedback | None = None  # None for an encoder that it was not fitted with
    lookalikes: Retriever | None = None  # finds the footage that looks like what was accepted

    def __bool__(self) -> bool:
        return bool(self.by_content)

    def with_their_footage(
        self,
        segments: list[Candidate],
        index: StreamIndex,
        count: int,
        whole: Callable[[str], Candidate],
    ) -> list[Candidate]:
        """Adds the footage that looks like what was accepted, and the videos in which that lies."""
        is_all = sum(one.end - one.start for one in segments) >= index.durations.sum() - 1e-3
        if is_all:
            return segments
        alike = self.lookalikes.retrieve(index, count) if self.lookalikes else []
        keys = (index.key_of(c) for c, judged in self.by_content.items() if len(judged.accepted))
        own = [whole(index.videos[key].path) for key in keys if key is not None]
        distinct = {(s.video.content, s.start, s.end): s for s in (*own, *alike, *segments)}
        accepted = {segment.video.content: segment.end - segment.start for segment in own}
        return [s for s in distinct.values() if s.end - s.start >= accepted.get(s.video.content, 0)]

    def around(self, candidate: Candidate) -> Judged:
        """Those in its video or its recording, in its own time."""
        if not (chain := candidate.chain):
            return self.by_content.get(candidate.video.content, Judged())
        judged = Judged()
        for video in chain.videos:
            if own := self.by_content.get(video.content):
                judged += own.shifted(chain.starts[video.path])
        joined = Judged(
            accepted=_across_joins(judged.accepted, chain),
            rejected=_across_joins(judged.rejected, chain),
            exhausted=judged.exhausted,
        )
        return joined.shifted(candidate.bounds[0])

    def reground(
        self,
        segment: Candidate,
        video: VideoFeatures,
        query: QueryFeatures,
        first: Grounding,
        threshold: float,
    ) -> Grounding:
        """The accepted spans, and then the other moments. `first` is what the model found."""
        judged = self.around(segment).shifted(-segment.origin)
        examples = self.examples if self.examples and self.examples.bear_on(video) else None
        # Only examples can answer a denial that the model refuses.
        if self.feedback and examples and (len(examples.lengths) or not first.is_refused):
            proposals = propose(video, query, first, threshold, examples, judged)
            kept, scores = self.feedback.moments(proposals)
            spans, tracks = proposals.spans[kept], proposals.tracks[kept]
            first = replace(first, is_refused=False, threshold=self.feedback.threshold)
        else:
            tracks = np.array([first.track(n) for n in range(len(first.spans))], np.intp)
            kept = np.flatnonzero(~judged.settles(first.spans, tracks != NO_TRACK))
            spans, scores, tracks = first.spans[kept], first.scores[kept], tracks[kept]

        accepted = judged.accepted[are_alike(judged.accepted, np.array([0, video.duration]))]
        own_tracks = _tracks_of(accepted, video)
        if query.is_about_tracks:
            accepted, own_tracks = accepted[own_tracks >= 0], own_tracks[own_tracks >= 0]
        return replace(
            first,
            spans=np.vstack([accepted.clip(0, video.duration), spans]),
            scores=np.append(np.ones(len(accepted)), scores),
            tracks=np.append(own_tracks, tracks),
            accepted=len(accepted),
        )

    def applied(self, moments: Iterable[Candidate]) -> Iterator[Candidate]:
        """Does as much for what no grounder placed: lines of speech, sounds and sequences."""
        listed = set[tuple[str, float, float]]()
        for moment in moments:
            judged, span = self.around(moment), as_spans([moment.start, moment.end])
            is_one = np.array([moment.is_of_one_thing])
            if not moment.is_accepted and not is_one and judged.settles(span, is_one):
                overlaps = pairwise_iou(span, judged.accepted)[0]
                if not overlaps.any():
                    continue
                start, end = judged.accepted[overlaps.argmax()].tolist()
                peak = float(np.clip(moment.best_time, start, end))
                moment = replace(moment, start=start, end=end, peak=peak, is_accepted=True)
            key = moment.video.content, moment.start, moment.end
            if not (moment.is_accepted and key in listed):
                listed.add(key)
                yield moment


def _tracks_of(spans: Floats, video: VideoFeatures) -> Indices:
    """The thing whose times fit each span, if any does."""
    numbers = np.array([NO_TRACK, *video.regions.extents], np.intp)
    fits = pairwise_iou(spans, as_spans(list(video.regions.extents.values())))
    best: Indices = np.column_stack([np.full(len(spans), RIGHT_IOU), fits]).argmax(axis=1)
    return numbers[best]


def _across_joins(spans: Floats, chain: Chain) -> Floats:
    """A label is of one file. Two that meet where their files do are of one moment."""
    joined = list[list[float]]()
    for start, end in sorted(spans.tolist()):
        edge = min(chain.edges, key=lambda time: abs(time - start))
        earlier = [one for one in joined if abs(one[1] - edge) < _AT_A_JOIN]
        if earlier and abs(start - edge) < _AT_A_JOIN:
            earlier[-1][1] = end
        else:
            joined.append([start, end])
    return as_spans(joined)
