"""What every grounder's answer must satisfy, and a grounder that knows only tracks."""

import numpy as np

from vidspan.core.spans import pairwise_iou
from vidspan.models.grounder import NO_TRACK, Grounding


def assert_well_formed(found, video, count):
    starts, ends = found.spans.T
    assert 1 <= len(starts) <= count
    assert ((starts >= 0) & (starts < ends) & (ends <= video.duration)).all()
    assert (np.diff(np.r_[1, found.scores, 0]) <= 0).all()
    is_scene = np.array([found.track(number) == NO_TRACK for number in range(len(starts))])
    overlaps = np.triu(pairwise_iou(found.spans, found.spans), 1)
    assert (overlaps[is_scene[:, None] | is_scene] < 1e-4).all()
    assert np.isfinite(found.saliency).sum() == len(video.times)


def ground_by_tracks(_, video, query, count):
    regions, saliency = video.regions, video.embeddings @ query.embedding
    if not (extents := regions.extents):
        return Grounding(np.array([[0.0, video.duration]]), np.zeros(1), saliency)
    cosines = regions.embeddings @ query.embedding
    scores = np.array([0.9 * (cosines[regions.tracks == n].mean() > 0.1) for n in extents])
    spans, tracks = np.array(list(extents.values())), np.array(list(extents))
    return Grounding(spans, scores, saliency, tracks=tracks).best(count)
