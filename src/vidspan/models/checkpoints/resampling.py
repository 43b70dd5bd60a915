"""Searches raw video with a paper's network that was trained on vidspan's own features."""

from collections.abc import Sequence
from dataclasses import replace

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import between, mean_over
from vidspan.datasets.features.resampled import even_clips, with_tokens
from vidspan.models.checkpoints.checkpoint import BenchmarkCheckpoint
from vidspan.models.grounder import BatchGrounder, Grounding


class ResamplingGrounder(BatchGrounder):
    is_for_a_benchmark = True

    def __init__(self, checkpoint: BenchmarkCheckpoint) -> None:
        self._checkpoint, self.encoders = checkpoint, checkpoint.encoders

    @property
    def min_score(self) -> float:
        return self._checkpoint.min_score

    def ground_each(
        self, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
    ) -> list[Grounding]:
        model = self._checkpoint
        evens = [even_clips(video, model.layout, model.longest) for video in videos]
        groundings = model.ground_each(evens, with_tokens(queries, model.layout), count)
        return [
            replace(found, saliency=mean_over(between(video.edges), even.edges, found.saliency))
            for video, even, found in zip(videos, evens, groundings, strict=True)
        ]
