"""The simplest ways to answer a query. They give no scores, and never say "no match"."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, runs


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


BASELINES = {"whole video": whole_video, "16 s window": window, "threshold": threshold}
