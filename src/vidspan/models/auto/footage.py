"""Tells what kind of footage a video is, before any query."""

from itertools import pairwise

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.models.auto import camera
from vidspan.models.auto.timeline import Timeline
from vidspan.models.embedding_stats import EmbeddingStats

# The mean cosine similarity of two frames is about 0.58 among unrelated clips, 0.67 to 0.87 in an
# edited video on one topic, and more in one scene. Among only a few clips it is higher, as more
# pairs lie within one. The median then stays low.
_MIN_MEAN, _MIN_MEDIAN = 0.645, 0.61
_STRETCH_SECONDS = 160.0
_MAX_FRAMES = 64  # compared in a stretch


class Footage:
    def __init__(self, video: VideoFeatures, stats: EmbeddingStats) -> None:
        shots = camera.event_shots(video.regions)
        # Cuts between dark clips can go unnoticed, which makes them seem one still shot.
        self.event_shots = shots[[is_one_topic(video.during(shot)) for shot in shots]]
        # None for a video of many topics, which goes to the network.
        self.timeline = Timeline(video, stats) if is_one_topic(video) else None


def is_one_topic(video: VideoFeatures) -> bool:
    """Whether the frames within a few minutes of each other look alike, for most of the video."""
    count = max(round(video.duration / _STRETCH_SECONDS), 1)
    bounds = np.unique(np.linspace(0, len(video.times), count + 1).round().astype(int))
    verdicts, lengths = [], np.diff(video.edges)
    for first, stop in pairwise(bounds):
        clips = slice(first, stop, -(-(stop - first) // _MAX_FRAMES))
        frames, weights = video.embeddings[clips], np.outer(lengths[clips], lengths[clips])
        cosines = frames @ frames.T
        mean, share = (np.average(v, weights=weights) for v in (cosines, cosines >= _MIN_MEDIAN))
        verdicts.append(mean >= _MIN_MEAN and share >= 0.5)
    return bool(np.mean(verdicts) >= 0.5)
