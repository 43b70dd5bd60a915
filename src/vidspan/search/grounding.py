"""Finds the moments in retrieved segments, with two passes of a grounder.

The first pass sees a montage of all segments. It is best at picking the top moment, but takes that
to be the only one, and scores the tenth of ten cartoons as no match. The second pass sees each
promising segment alone, and says whether it matches.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures, l2_normalise
from vidspan.core.probability import adjust_for_size, logit, sigmoid, size_term
from vidspan.core.spans import Floats, iou
from vidspan.models.grounder import Grounder, Grounding
from vidspan.search.montage import Montage, features_of
from vidspan.streams.retriever import Candidate, StreamIndex

_OVERSAMPLING = 2  # proposals per requested moment
_PER_DEVIATION = 0.5  # log-odds, for each unit of `size_term`
_SECOND_WEIGHT = 0.5  # of the second pass, in log-odds
_HOPELESS = 0.003  # no second pass could lift such a score to a match
_MAX_MOMENTS, _SPARE_MOMENTS = 20, 1  # per segment


class _Proposal(NamedTuple):
    segment: Candidate
    span: Floats  # seconds from the segment's start
    score: float


def ground(
    segments: list[Candidate],
    query: QueryFeatures,
    grounder: Grounder,
    index: StreamIndex,
    count: int,
) -> list[Candidate]:
    """Returns up to `count` scored moments. A single video needs only one pass."""
    if len(index.videos) > 1:
        return list(rerank(Montage(segments, query), query, grounder, index.other_seconds, count))
    found = grounder.ground(features_of(whole := segments[0]), query, count)
    return [_moment(whole, found, number) for number in range(len(found.spans))]


def _moment(segment: Candidate, found: Grounding, number: int) -> Candidate:
    """One of the moments that were found in a segment alone."""
    span, score = found.spans[number], float(found.scores[number])
    moment = _placed(segment, span, score, found.saliency)
    return replace(moment, region=found.box(number), min_score=found.min_score)


def _placed(segment: Candidate, span: Floats, score: float, saliency: Floats) -> Candidate:
    """A span of a segment, as a moment of its video. `saliency` is that of the segment's clips."""
    features, (start, end) = features_of(segment), (segment.start + span).round(6).tolist()
    clips = features.clips_during(span)
    peak = segment.start + float(features.times[clips][saliency[clips].argmax()])
    return replace(segment, start=start, end=end, score=score, peak=peak)


def rerank(
    montage: Montage, query: QueryFeatures, grounder: Grounder, other_seconds: float, count: int
) -> Iterator[Candidate]:
    first = grounder.ground(montage.video, query, _OVERSAMPLING * count)
    pairs = zip(map(montage.locate, first.spans), first.scores.tolist(), strict=True)
    proposals = [_Proposal(*located, score) for located, score in pairs if located]
    if not proposals:
        return
    bonuses = _PER_DEVIATION * size_term(other_seconds) * _z_scores(proposals, grounder, query)
    best = np.argsort(-logit(np.array([p.score for p in proposals])) - bonuses)[:count]
    promising = Counter(proposals[n].segment for n in best if proposals[n].score > _HOPELESS)
    videos = list(map(features_of, promising))
    limit = min(max(promising.values(), default=0), _MAX_MOMENTS) + _SPARE_MOMENTS
    second = grounder.ground_each(videos, [query] * len(videos), limit) if videos else []
    alone = dict(zip(promising, second, strict=True))
    for number in best:
        proposal = proposals[number]
        for moment in _combine(proposal, alone.get(proposal.segment), query, grounder.min_score):
            score = float(sigmoid(logit(np.array(moment.score)) + bonuses[number]))
            span = np.array([moment.start, moment.end]) - proposal.segment.start
            part = features_of(proposal.segment).during(span)
            yield replace(moment, score=adjust_for_size(score, other_seconds), features=part)


def _z_scores(proposals: list[_Proposal], grounder: Grounder, query: QueryFeatures) -> Floats:
    """Returns each proposal's relevance relative to the best ones, in standard deviations.

    A grounder cannot tell very good matches apart, and a large library gives it nothing else.
    """
    if not len(query.references):  # for an image, the score is the cosine similarity already
        return np.zeros(len(proposals))
    sums = [features_of(p.segment).during(p.span).embeddings.sum(axis=0) for p in proposals]
    means = l2_normalise(np.array(sums))
    relevance = grounder.relevance(means, query)
    spread = max(float((means @ query.references.T).std(axis=1).mean()), 1e-3)
    # Against both the grounder's best and the most relevant, so the top score hardly changes.
    z_scores: Floats = (relevance - (relevance[0] + relevance.max()) / 2) / spread
    return z_scores


def _combine(
    proposal: _Proposal, alone: Grounding | None, query: QueryFeatures, min_score: float
) -> list[Candidate]:
    """Returns the proposal as the second pass sees it: one moment, or the events within it."""
    segment, span, score = proposal
    if alone is None or score <= _HOPELESS:
        return [_placed(segment, span, score, features_of(segment).embeddings @ query.embedding)]
    starts, ends = alone.spans.T
    shared = np.minimum(ends, span[1]) - np.maximum(starts, span[0])
    same = np.flatnonzero((shared > (ends - starts) / 2) | (iou(alone.spans, span) >= 0.5)).tolist()
    if not same:
        return [_placed(segment, span, min(score, float(alone.scores[-1])), alone.saliency)]
    odds = (1 - _SECOND_WEIGHT) * logit(np.array(score)) + _SECOND_WEIGHT * logit(alone.scores)
    rescored, best = replace(alone, scores=sigmoid(odds)), same[0]
    if alone.is_within_scene:
        threshold = alone.min_score or min_score
        rescored = replace(rescored, min_score=min(threshold, min_score))  # the laxer pass's
        kept = [n for n in same if n == best or alone.scores[n] >= threshold]
        return [_moment(segment, rescored, n) for n in kept]
    # A join in the montage looks like a clear cut, and draws a moment's end to it.
    is_on_a_join = span[0] <= 0 or span[1] >= features_of(segment).duration
    if is_on_a_join and alone.scores[best] >= min_score:
        span = alone.spans[best]
    return [_placed(segment, span, float(rescored.scores[best]), alone.saliency)]
