"""Converts a grounder's output to a prediction that a benchmark can score."""

import numpy as np

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import mean_over
from vidspan.datasets.example import Example
from vidspan.datasets.features.arrays import align_rows, clip_counts_agree
from vidspan.datasets.predictions import Prediction
from vidspan.models.grounder import Grounding


def as_prediction(example: Example, video: VideoFeatures, found: Grounding) -> Prediction:
    clips = example.saliency_clips(video.duration)
    # A benchmark's features have a row for each rated clip, even where those clips overlap.
    is_precomputed = not len(video.change.times)
    if example.ratings and is_precomputed and clip_counts_agree(len(clips), len(found.saliency)):
        saliency = align_rows(found.saliency, len(clips))
    else:
        saliency = mean_over(clips, video.edges, found.saliency)
    windows = np.column_stack([found.spans, found.scores])
    return Prediction(example.qid, windows, saliency, example.query, example.video)
