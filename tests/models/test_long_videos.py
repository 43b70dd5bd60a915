"""Long videos, for a model that knows only short ones. A rule stands in for the network."""

import numpy as np
import pytest

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import iou
from vidspan.datasets.features.benchmark import fitted
from vidspan.datasets.features.layouts import Layout
from vidspan.models.checkpoints.long_videos import ground_in_segments
from vidspan.models.grounder import Grounding

LAYOUT = Layout(video=["{video}.npy"], max_clips=50)


def found_in(seconds, moment):
    seen = []

    def ground(videos, queries, count):
        seen.extend(len(video.times) for video in videos)
        return list(map(lit_part, videos))

    rows = np.zeros((seconds, 1), np.float32)
    rows[slice(*moment)] = 1
    video = fitted(rows, None, seconds, seconds, endpoints=False)
    return ground_in_segments(ground, LAYOUT, 50.0, video, QueryFeatures(), 3), seen


def lit_part(video):
    lit = np.flatnonzero(video.embeddings[:, 0] > 0.5)
    span = video.edges[[lit[0], lit[-1] + 1] if len(lit) else [10, 12]]
    return Grounding(span[None], np.array([0.9 if len(lit) else 0.1]), video.embeddings[:, 0])


@pytest.mark.parametrize("start", range(90, 130, 7))
def test_a_moment_across_an_edge_comes_back_whole(start):
    found, _ = found_in(1000, (start, start + 20))
    assert found.spans[0].tolist() == pytest.approx([start, start + 20])
    assert np.flatnonzero(found.saliency > 0.5).tolist() == list(range(start, start + 20))


def test_a_moment_longer_than_any_training_video_is_found():
    found, _ = found_in(1000, (300, 420))
    assert iou(found.spans[0], np.array([300, 420])) > 0.9


def test_the_work_is_linear_and_the_network_sees_only_what_it_knows():
    short, long = (found_in(seconds, (5, 9))[1] for seconds in (1000, 8000))
    assert max(long) == 50
    assert len(long) / len(short) == pytest.approx(8, rel=0.1)
