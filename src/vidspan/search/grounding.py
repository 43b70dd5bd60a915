"""Has the model propose and score the moments in retrieved segments, each segment by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import logit, sigmoid
from vidspan.core.spans import as_spans, pairwise_iou
from vidspan.models.auto.feedback.proposals import moment_count
from vidspan.models.grounder import NO_TRACK, Grounder, Grounding
from vidspan.models.similarity.image_query import likeness
from vidspan.search.verdicts import Verdicts
from vidspan.search.where import Where
from vidspan.streams.candidate import Candidate

_BATCH = 64  # segments

Exclusion = tuple[Grounder, QueryFeatures]


def ground(
    segments: list[Candidate],
    query: QueryFeatures,
    grounder: Grounder,
    count: int,
    exclusions: Sequence[Exclusion],
    where: Where,
    verdicts: Verdicts,
) -> Iterator[Candidate]:
    """Yields the best `count` moments of each segment. It marks those that show an exclusion."""
    if where:
        query = replace(query, is_about_tracks=True)
        segments = [
            _narrowed(one, where) for one in segments if len(features_of(one).regions.shots)
        ]
    for first in range(0, len(segments), _BATCH):
        batch = segments[first : first + _BATCH]
        videos = list(map(features_of, batch))
        wanted = max(count, *map(moment_count, videos)) if verdicts else count
        groundings = grounder.ground_each(videos, [query] * len(batch), wanted)
        for segment, video, found in zip(batch, videos, groundings, strict=True):
            if where and not grounder.is_denial(query):
                found = _on_tracks(found, video).best(wanted)
            if verdicts:
                first_look = found.best(moment_count(video)) if verdicts.feedback else found
                found = verdicts.reground(segment, video, query, first_look, grounder.min_score)
                found = found.best(count)
            is_excluded = np.zeros(len(found.spans), bool)
            for judge, other in exclusions if len(found.spans) else ():
                is_excluded |= judge.shows_too(video, found, query, other)
            for number in range(len(found.spans)):
                yield replace(
                    _moment(segment, found, number, query),
                    min_score=0.0 if number < found.accepted else grounder.threshold_for(found),
                    is_accepted=number < found.accepted,
                    is_frontier=segment.is_frontier or number + 1 == count,
                    is_excluded=bool(is_excluded[number]),
                )


def features_of(segment: Candidate) -> VideoFeatures:
    assert segment.features, "a retriever with a grounding query must attach features"
    return segment.features


def _narrowed(segment: Candidate, where: Where) -> Candidate:
    features = features_of(segment)
    return replace(segment, features=replace(features, regions=where.narrowed(features.regions)))


def _on_tracks(found: Grounding, video: VideoFeatures) -> Grounding:
    """For a model that proposes no tracks: each gets the score of the moment most like it."""
    if found.track(0) != NO_TRACK:
        return found
    extents = video.regions.extents
    spans = as_spans(list(extents.values()))
    overlaps = pairwise_iou(spans, found.spans)
    scores = found.scores[overlaps.argmax(axis=1)] * overlaps.any(axis=1)
    return replace(found, spans=spans, scores=scores, tracks=np.array(list(extents), np.intp))


def _moment(segment: Candidate, found: Grounding, number: int, query: QueryFeatures) -> Candidate:
    features, span = features_of(segment), found.spans[number]
    clips, score = features.clips_during(span), found.scores[number]
    # A picture that comes with the sentence is further evidence.
    if query.picture and query.text and number >= found.accepted:
        score = sigmoid(logit(score) + likeness(features.embeddings[clips], query.picture).max())
    peak, shown = found.best_view(features, query, number)
    start, end, peak = (segment.origin + np.append(span, peak)).round(6).tolist()
    track = None
    if shown != NO_TRACK:
        in_view = np.clip(features.regions.extents[shown], *span)
        track = features.regions.ways[shown].during(*in_view).shifted(segment.origin)
    moment = replace(
        segment,
        start=start,
        end=end,
        score=float(score),
        peak=peak,
        track=track,
        is_of_one_thing=found.track(number) != NO_TRACK,
        features=None,
    )
    return moment.in_its_best_file()
