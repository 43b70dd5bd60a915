"""How well each part of a video matches one query."""

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats
from vidspan.models.auto.footage import Footage
from vidspan.models.auto.reading import Reading
from vidspan.models.auto.step_curve import StepCurve
from vidspan.models.embedding_stats import EmbeddingStats


class Matches:
    """Similarities are in standard deviations of those of unrelated images and sentences.

    *Relevance* is a similarity less what its image and its query get by chance.
    """

    def __init__(
        self,
        footage: Footage,
        video: VideoFeatures,
        query: QueryFeatures,
        reading: Reading,
        stats: EmbeddingStats,
    ) -> None:
        self.video = video
        self.footage, self.reading = footage, reading
        self.query_chance = stats.of_sentence(query.embedding)

        def curve(values: Floats) -> StepCurve:
            return StepCurve(video.edges, np.asarray(values, np.float64))

        def similarity(images: Floats) -> Floats:
            return stats.standardise(images @ query.embedding)

        self.similarity = curve(similarity(video.embeddings))
        relevance = self.similarity.values - footage.frame_chance.bias - self.query_chance.bias
        self.relevance = curve(relevance)

        self.crops: Floats = np.zeros(0)  # each one's relevance
        if camera := footage.camera:
            chance = camera.crop_chance.bias + self.query_chance.bias
            self.crops = similarity(camera.regions.embeddings) - chance
