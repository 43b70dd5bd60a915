"""The grounder for image queries, as the trained ones handle only text."""

import numpy as np

from vidspan.core.features import Picture, QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, as_spans, nms
from vidspan.models.grounder import NO_TRACK, Grounder, Grounding
from vidspan.models.similarity.grounder import best_moments

_ALIKE_DEVIATIONS = 1.5  # above chance, from which an image counts for a picture


class ImageQueryGrounder(Grounder):
    min_score = 0.01  # low, as an image query also asks for similar images

    def ground(self, video: VideoFeatures, query: QueryFeatures, count: int) -> Grounding:
        assert query.picture
        scale, cosines = query.picture.scale, query.cosines(video.embeddings)
        relevance = scale.z_score(cosines)
        spans, _ = best_moments(video, relevance, 2 * count)
        frames = [cosines[video.clips_during(span)].max() for span in spans]
        # The picture may be of one thing, which a still camera's crops show better than its frames.
        regions, numbers = video.regions, list(video.regions.extents)
        crops = np.full(max(numbers, default=-1) + 1, -1.0)
        if numbers:
            np.maximum.at(crops, regions.tracks, query.cosines(regions.embeddings))
        scenes = slice(0) if query.is_about_tracks and numbers else slice(None)
        spans = np.vstack([spans[scenes], as_spans(list(regions.extents.values()))])
        tracks = np.array([NO_TRACK] * len(frames[scenes]) + numbers)
        scores = scale.probability(np.append(frames[scenes], crops[numbers]))
        best = nms(spans, scores, max_iou=0.0, count=count, is_separate=tracks != NO_TRACK)
        return Grounding(spans[best], scores[best], saliency=relevance, tracks=tracks[best])


def likeness(images: Floats, picture: Picture) -> Floats:
    """The log-odds that each image adds for resembling a picture, if only in kind."""
    deviations = picture.scale.z_score(picture.cosines(images))
    # The arcsinh keeps any picture from outweighing the sentence.
    odds: Floats = 2 * np.arcsinh(deviations - _ALIKE_DEVIATIONS)
    return odds
