"""What every grounder's answer must satisfy."""

import numpy as np

from vidspan.core.spans import pairwise_iou


def assert_well_formed(found, video, count):
    starts, ends = found.spans.T
    assert 1 <= len(starts) <= count
    assert ((starts >= 0) & (starts < ends) & (ends <= video.duration)).all()
    assert (np.diff(np.r_[1, found.scores, 0]) <= 0).all()
    assert np.triu(pairwise_iou(found.spans, found.spans), 1).max() < 1e-4
    assert np.isfinite(found.saliency).sum() == len(video.times)
