"""The grounder for image queries, as the trained ones handle only text."""

import numpy as np

from vidspan.core.features import Picture, QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models.grounder import Grounder, Grounding
from vidspan.models.similarity.grounder import best_moments

_ALIKE_DEVIATIONS = 1.5  # above chance, from which an image counts for a picture


class ImageQueryGrounder(Grounder):
    min_score = 0.01  # low, as an image query also asks for similar images

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        assert query.picture
        scale, cosines = query.picture.scale, video.embeddings @ query.embedding
        relevance = scale.z_score(cosines)
        spans, _ = best_moments(video, relevance, 2 * count)
        peaks = np.array([cosines[video.clips_during(span)].max() for span in spans])
        best = np.argsort(-peaks, kind="stable")[:count]
        return Grounding(
            spans=spans[best], scores=scale.probability(peaks[best]), saliency=relevance
        )


def likeness(images: Floats, picture: Picture) -> Floats:
    """The log-odds that each image adds for resembling a picture, if only in kind."""
    deviations = picture.scale.z_score(images @ picture.embedding)
    # The arcsinh keeps any picture from outweighing the sentence.
    odds: Floats = 2 * np.arcsinh(deviations - _ALIKE_DEVIATIONS)
    return odds
