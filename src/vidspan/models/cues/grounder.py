"""A network that reads cues, as a grounder for video of any length."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import between, mean_over
from vidspan.encoders.source import Encoders
from vidspan.models.calibration import Calibration
from vidspan.models.cues.background import Background
from vidspan.models.cues.hedging import hedged
from vidspan.models.cues.merging import merge
from vidspan.models.cues.reading import Reading
from vidspan.models.cues.steps import Steps
from vidspan.models.cues.windows import Candidates, Run, propose
from vidspan.models.grounder import Grounding


class Readings:
    """Keeps each video's reading for its other queries."""

    def __init__(self, background: Background) -> None:
        self._background, self._kept = background, WeakKeyDictionary[VideoFeatures, Reading]()

    def __reduce__(self) -> tuple[type, tuple[Background]]:
        """Where workers are spawned, each gets an empty copy."""
        return Readings, (self._background,)

    def of(self, video: VideoFeatures) -> Reading:
        if video not in self._kept:
            self._kept[video] = Reading(Steps.of_clips(video), self._background)
        return self._kept[video]


class CueGrounder:
    layout = longest = None

    def __init__(
        self,
        run: Run,
        background: Background,
        encoders: Encoders,
        calibration: Calibration,
        embeddings: bool,
    ) -> None:
        self.encoders, self.min_score = encoders, calibration.min_score
        self._run, self._calibration, self._embeddings = run, calibration, embeddings
        self._readings, self.head_starts = Readings(background), background.head_starts

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        return self.ground_each([video], query, count)[0]

    def ground_each(
        self, videos: Sequence[VideoFeatures], query: QueryFeatures, count: int
    ) -> list[Grounding]:
        """Their windows share the network's batches."""
        readings = list(map(self._readings.of, videos))
        proposed = propose(self._run, readings, query, count, embeddings=self._embeddings)
        return [
            self._chosen(*own, query, count) for own in zip(videos, readings, proposed, strict=True)
        ]

    def _chosen(
        self,
        video: VideoFeatures,
        reading: Reading,
        candidates: Candidates,
        query: QueryFeatures,
        count: int,
    ) -> Grounding:
        spans, logits = merge(candidates, count)
        edges = video.edges[0] + reading.edges
        # Rounded as frames' times are, so that an end on a cut is the time of that frame.
        seconds = np.interp(spans, np.arange(len(edges)), edges).round(6).clip(0, video.duration)
        saliency = mean_over(between(video.edges), edges, candidates.curves[:, 0])
        scores = self._calibration.scores(logits, candidates.peak)
        return Grounding(hedged(seconds, scores, video, reading, query), scores, saliency)
