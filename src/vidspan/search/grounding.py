"""Has the model propose and score the moments in retrieved segments, each segment by itself."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import logit, sigmoid
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.similarity.image_query import likeness
from vidspan.streams.retriever import Candidate

_BATCH = 64  # segments


def ground(
    segments: list[Candidate], query: QueryFeatures, grounder: Grounder, count: int
) -> Iterator[Candidate]:
    """Yields the best `count` moments of each segment."""
    for first in range(0, len(segments), _BATCH):
        batch = segments[first : first + _BATCH]
        videos = list(map(features_of, batch))
        groundings = grounder.ground_each(videos, [query] * len(batch), count)
        for segment, found in zip(batch, groundings, strict=True):
            for number in range(len(found.spans)):
                moment = _moment(segment, found, number, query)
                is_frontier = segment.is_frontier or number + 1 == count
                yield replace(
                    moment, min_score=grounder.threshold_for(found), is_frontier=is_frontier
                )


def features_of(segment: Candidate) -> VideoFeatures:
    assert segment.features, "a retriever with a grounding query must attach features"
    return segment.features


def _moment(segment: Candidate, found: Grounding, number: int, query: QueryFeatures) -> Candidate:
    features, span = features_of(segment), found.spans[number]
    clips, score = features.clips_during(span), found.scores[number]
    if query.picture and query.text:  # a picture that comes with the sentence is further evidence
        score = sigmoid(logit(score) + likeness(features.embeddings[clips], query.picture).max())
    peak = found.best_time(features, number)
    start, end, peak = (segment.origin + np.append(span, peak)).round(6).tolist()
    return replace(
        segment,
        start=start,
        end=end,
        score=float(score),
        peak=peak,
        region=found.box(number),
        features=None,
    )
