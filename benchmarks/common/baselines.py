"""The simplest ways to answer a query. They give no scores, and never say "no match"."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, runs
from vidspan.models import signals
from vidspan.models.auto.step_curve import StepCurve


def whole_video(video: VideoFeatures, query: QueryFeatures) -> Floats:
    return np.array([[0.0, video.duration]])


def window(video: VideoFeatures, query: QueryFeatures) -> Floats:
    """16 s around the best frame."""
    time = video.times[(video.embeddings @ query.embedding).argmax()]
    return np.clip([[time - 8, time + 8]], 0, video.duration)


def threshold(video: VideoFeatures, query: QueryFeatures) -> Floats:
    """The runs of frames above Otsu's threshold on the cosine similarity, best first."""
    cosines = video.embeddings @ query.embedding

    def variance_within(level: float) -> float:
        classes = cosines[cosines < level], cosines[cosines >= level]
        return float(sum(len(values) * values.var() for values in classes if len(values)))

    found = runs(cosines >= min(cosines, key=variance_within))
    return video.edges[np.array(sorted(found, key=lambda run: -cosines[slice(*run)].max()))]


def halfway(video: VideoFeatures, query: QueryFeatures) -> Floats:
    """The runs of smoothed relevance above halfway from its median to its best, best first."""
    odds = signals.edge_odds(video.embeddings, signals.cuts(video))
    values = signals.smoothed(signals.relevance(video.embeddings, query), video.times, odds)
    curve = StepCurve(video.edges, values)
    return curve.best_runs(curve.at_height(0.5))


BASELINES = {
    "whole video": whole_video,
    "16 s window": window,
    "threshold": threshold,
    "halfway": halfway,
}
