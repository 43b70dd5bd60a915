"""Searches labelled libraries with a grounder, and records which of its moments were right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.methods import Method
from vidspan.core.spans import Floats, Indices, pairwise_iou
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.ranker.ranker import Evidence
from vidspan.models.ranker.terms import Images, Usual
from vidspan.training.ranker.libraries import Shelved

_MOMENTS = 3  # in each video


class Trial(NamedTuple):
    """One query's moments in one library."""

    evidence: Evidence
    hits: Floats  # (moments,) 1, 0, or NaN where the labels leave it open
    is_elsewhere: Indices  # (moments,) whether it is in another video than the query's own
    other_seconds: float


def run_trial(
    grounder: Grounder,
    usual: Usual,
    library: Sequence[Shelved],
    searched: Sequence[int],
    query: QueryFeatures,
    truth: Floats,
) -> Trial:
    """Grounds a query in the `searched` videos, its own first. `truth` is by labelled moment."""
    videos = [library[number] for number in searched]
    found = grounder.ground_each([v.features for v in videos], [query] * len(videos), _MOMENTS)
    rows, images = [], []
    for order, (video, one) in enumerate(zip(videos, found, strict=True)):
        threshold = one.min_score or grounder.min_score
        for number, hit in enumerate(_hits(one, video, truth)):
            if one.leader(number) != number:
                continue
            method = one.method(number)
            rows.append((one.scores[number], threshold, one.certainty, method, hit, order > 0))
            is_event = method == Method.EVENT
            images.append(Images.of(video.features, one.spans[number], prefers_crops=is_event))
    scores, thresholds, certainty, methods, hits, is_elsewhere = map(
        np.array, zip(*rows, strict=True)
    )
    evidence = Evidence(
        scores, thresholds, certainty, methods, usual.terms(images, query.embedding)
    )
    seconds = [video.features.duration for video in library]
    return Trial(evidence, hits, is_elsewhere, sum(seconds) - max(seconds))


def _hits(found: Grounding, video: Shelved, truth: Floats) -> Iterator[float]:
    """Within a scene a moment need only lie in a true one, as its ends are scored apart."""
    overlaps, (starts, ends) = pairwise_iou(found.spans, video.windows), video.windows.T
    for number, span in enumerate(found.spans):
        is_on = overlaps[number] >= 0.5
        if found.method(number) == Method.SCENE:
            is_on |= (starts <= span.mean()) & (span.mean() < ends)
        yield truth[video.moments[is_on]].max(initial=0.0)
