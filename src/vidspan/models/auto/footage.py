"""What is known of a video before any query: its shots and events."""

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats, as_spans, bridged, gaps, runs
from vidspan.core.tracks import Kind, Track, box_area, box_centre
from vidspan.models import signals
from vidspan.models.auto.reading import COUNTS
from vidspan.models.auto.step_curve import StepCurve
from vidspan.models.embedding_stats import EmbeddingStats

DROPOUT_SECONDS = 0.6  # a shorter gap between crops is a detection that failed


class Footage:
    """It holds no reference to the video, so that a cache can forget it along with that."""

    def __init__(self, video: VideoFeatures, stats: EmbeddingStats) -> None:
        self.duration = video.duration
        self.frame_chance = stats.of_frames(video.embeddings)
        self.edge_odds = signals.edge_odds(video.embeddings, signals.cuts(video))
        self.shots = signals.shots(video)
        self.camera = Camera(video, stats) if len(video.regions.spans) else None
        events = self.camera.events if self.camera else as_spans([])
        quiet = np.vstack([as_spans([]), *(gaps(events, *shot) for shot in video.regions.shots)])
        self.lulls = quiet[np.diff(quiet)[:, 0] > DROPOUT_SECONDS].round(6)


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
        self.crowd = self._count(np.ones(len(bounds), bool))
        self.events = bridged(self._edges[runs(self.crowd.values > 0)], DROPOUT_SECONDS)

        # Each of these has a row for each track.
        self.numbers, firsts, self._places = np.unique(regions.tracks, True, True)
        self.tracks = as_spans([regions.extents[number] for number in self.numbers])
        self.kinds = regions.kinds[firsts]
        self.travels = np.array([_travel(regions.ways[number]) for number in self.numbers])
        self.knows_kinds = Kind.UNKNOWN not in self.kinds

    def count_of(self, kind: Kind) -> StepCurve:
        return self._count(self.kinds[self._places] == kind)

    def visits(self, kind: Kind, count: int | None = None) -> Floats:
        """The spans in which one of a kind is in view, or one of the `COUNTS` of them."""
        counts = self.count_of(kind).values.clip(max=COUNTS[-1])
        is_true = counts > 0 if count is None else counts == count
        return bridged(self._edges[runs(is_true)], DROPOUT_SECONDS)

    def by_track(self, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the highest of each track's crops' values."""
        maxima = np.full(len(self.numbers), -np.inf)
        np.maximum.at(maxima, self._places, values)
        return np.bincount(self._places, values) / np.bincount(self._places), maxima

    def best_crop(self, values: Floats) -> StepCurve:
        """The highest relevance of a crop at each time. With no crop, it is at most chance's 0."""
        best = np.full(len(self._edges) - 1, values.min(initial=0))
        np.maximum.at(best, self._steps, values[self._crops])
        return StepCurve(self._edges, best)

    def _count(self, is_counted: NDArray[np.bool_]) -> StepCurve:
        counts = np.bincount(self._steps, is_counted[self._crops], len(self._edges) - 1)
        return StepCurve(self._edges, counts.astype(float))


def _travel(track: Track) -> float:
    """How far it gets, in its own sizes. A parked car's is about 0."""
    size = np.sqrt(box_area(track.boxes).max().clip(min=1e-6))
    return float(np.linalg.norm(np.ptp(box_centre(track.boxes), axis=0)) / size)
