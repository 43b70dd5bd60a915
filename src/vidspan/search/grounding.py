"""Finds the moments in retrieved segments. The grounder sees each segment by itself."""

import math
from collections.abc import Iterator
from dataclasses import replace

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.methods import Method
from vidspan.core.spans import as_spans
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.ranker.terms import Images
from vidspan.streams.retriever import Candidate

_MIN_MOMENTS, _OVERSAMPLING = 3, 3  # for each segment, and of its share of all moments
_BATCH = 64  # segments


def ground(
    segments: list[Candidate], query: QueryFeatures, grounder: Grounder, count: int
) -> Iterator[Candidate]:
    """Yields moments with the scores that their own videos give them, enough for `count`."""
    seconds = [segment.end - segment.start for segment in segments]
    share = max(seconds, default=0.0) / max(sum(seconds), 1e-9)
    each = min(max(math.ceil(_OVERSAMPLING * share * count), _MIN_MOMENTS), count)
    for first in range(0, len(segments), _BATCH):
        batch = segments[first : first + _BATCH]
        groundings = grounder.ground_each(list(map(features_of, batch)), [query] * len(batch), each)
        for segment, found in zip(batch, groundings, strict=True):
            numbers = range(len(found.spans))
            moments = [_moment(segment, found, n, is_last=n + 1 == each) for n in numbers]
            for moment, leader in zip(moments, map(found.leader, numbers), strict=True):
                yield (
                    moment if moment is moments[leader] else replace(moment, leader=moments[leader])
                )


def features_of(segment: Candidate) -> VideoFeatures:
    assert segment.features, "a retriever with a grounding query must attach features"
    return segment.features


def images_of(moment: Candidate) -> Images:
    span = as_spans([moment.start, moment.end])[0] - moment.origin
    return Images.of(features_of(moment), span, prefers_crops=moment.method == Method.EVENT)


def _moment(segment: Candidate, found: Grounding, number: int, *, is_last: bool) -> Candidate:
    features, span = features_of(segment), found.spans[number]
    start, end = (segment.origin + span).round(6).tolist()
    clips = features.clips_during(span)
    return replace(
        segment,
        start=start,
        end=end,
        score=float(found.scores[number]),
        peak=segment.origin + float(features.times[clips][found.saliency[clips].argmax()]),
        region=found.box(number),
        min_score=found.min_score,
        certainty=found.certainty,
        method=found.method(number),
        is_frontier=segment.is_frontier or is_last,
    )
