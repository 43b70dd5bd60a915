"""What is known of a video before any query: its shots and events."""

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats, as_spans, between, gaps, runs
from vidspan.models import signals
from vidspan.models.auto.step_curve import StepCurve
from vidspan.models.embedding_stats import EmbeddingStats

_MIN_CUT = 0.5  # half of a clear cut
_DROPOUT_SECONDS = 0.6  # a shorter gap between crops is a detection that failed


class Footage:
    """It holds no reference to the video, so that a cache can forget it along with that."""

    def __init__(self, video: VideoFeatures, stats: EmbeddingStats) -> None:
        self.duration = video.duration
        self.frame_chance = stats.of_frames(video.embeddings)
        cuts = signals.cuts(video)  # at each inner edge
        self.edge_odds = signals.edge_odds(video.embeddings, cuts)
        self.shots = between(video.edges[np.r_[True, cuts >= _MIN_CUT, True]])
        self.camera = Camera(video, stats) if len(video.regions.spans) else None
        self.lulls = self.camera.lulls.round(6) if self.camera else as_spans([])


class Camera:
    """What came and went in a video's still shots."""

    def __init__(self, video: VideoFeatures, stats: EmbeddingStats) -> None:
        self.regions = regions = video.regions
        self.crop_chance = stats.of_frames(regions.embeddings)
        # Time is cut wherever a crop starts or ends, so that each step has a fixed set of crops.
        self._edges = np.unique(np.r_[0.0, regions.spans.ravel(), video.duration])
        bounds = np.searchsorted(self._edges, regions.spans)
        self._steps = np.concatenate([np.arange(first, stop) for first, stop in bounds])
        self._crops = np.repeat(np.arange(len(bounds)), np.diff(bounds)[:, 0])
        counts = np.bincount(self._steps, minlength=len(self._edges) - 1)
        self.crowd = StepCurve(self._edges, counts.astype(float))

        order = np.argsort(regions.tracks, kind="stable")
        firsts = np.unique(regions.tracks[order], return_index=True)[1]
        starts = np.minimum.reduceat(regions.spans[order, 0], firsts)
        self.tracks = np.column_stack(
            [starts, np.maximum.reduceat(regions.spans[order, 1], firsts)]
        )
        self.events = bridged(self._edges[runs(counts > 0)])
        quiet = np.vstack([gaps(self.events, *shot) for shot in regions.shots])
        self.lulls = quiet[np.diff(quiet)[:, 0] > _DROPOUT_SECONDS]

    def best_crop(self, values: Floats) -> StepCurve:
        """The highest relevance of a crop at each time. With no crop, it is at most chance's 0."""
        best = np.full(len(self._edges) - 1, values.min(initial=0))
        np.maximum.at(best, self._steps, values[self._crops])
        return StepCurve(self._edges, best)


def bridged(spans: Floats) -> Floats:
    """Joins disjoint spans, which are in order, across the gaps that a detector leaves."""
    is_apart = spans[1:, 0] - spans[:-1, 1] > _DROPOUT_SECONDS
    starts, ends = spans[np.r_[True, is_apart], 0], spans[np.r_[is_apart, True], 1]
    return as_spans(np.column_stack([starts, ends]))
