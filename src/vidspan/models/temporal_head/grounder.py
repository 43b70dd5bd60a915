"""The temporal head as a grounder, for videos of any length."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, between, mean_over
from vidspan.models.calibration import Calibration
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.grounder import BatchGrounder, Grounding
from vidspan.models.temporal_head.merging import merge
from vidspan.models.temporal_head.pyramid import FeaturePyramid
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.models.temporal_head.steps import Steps
from vidspan.models.temporal_head.windows import Run, propose


class PyramidCache:
    """Caches each video's pyramid across queries."""

    def __init__(self, stats: EmbeddingStats) -> None:
        self._stats, self._cache = stats, WeakKeyDictionary[VideoFeatures, FeaturePyramid]()

    def __reduce__(self) -> tuple[type, tuple[EmbeddingStats]]:
        """Pickles as an empty cache, for spawned workers."""
        return PyramidCache, (self._stats,)

    def get(self, video: VideoFeatures) -> FeaturePyramid:
        if video not in self._cache:
            self._cache[video] = FeaturePyramid(Steps.from_clips(video), self._stats)
        return self._cache[video]


@dataclass(eq=False)
class TemporalHeadGrounder(BatchGrounder):
    run: Run
    stats: EmbeddingStats
    calibration: Calibration
    reader: QueryReader

    def __post_init__(self) -> None:
        self._pyramids = PyramidCache(self.stats)

    @property
    def min_score(self) -> float:
        return self.calibration.min_score

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        pyramids = list(map(self._pyramids.get, videos))
        inputs = map(self.reader.inputs, pyramids, map(self.reader.encoded, queries))
        proposals = propose(self.run, pyramids, inputs, count)
        groundings = []
        for video, pyramid, found in zip(videos, pyramids, proposals, strict=True):
            spans, logits = merge(found, count)
            edges = video.edges[0] + pyramid.edges
            # Rounded like frame times, so that a boundary on a cut is exactly that frame's time.
            spans = np.interp(spans, np.arange(len(edges)), edges).round(6).clip(0, video.duration)
            saliency = mean_over(between(video.edges), edges, found.curves[:, 0])
            scores = self.calibration.scores(logits, found.peak)
            groundings.append(Grounding(spans, scores, saliency, peak=found.peak))
        return groundings

    def relevance(self, frames: Floats, query: QueryFeatures) -> Floats:
        return np.asarray(frames @ query.embedding - self.stats.frame_bias(frames))
