"""Training data for the temporal head: footage, absent queries and remixes."""

import math
from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from vidspan.core.progress import Progress
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.models.checkpoints.checkpoint import Checkpoint, VideoCheckpoint, load_checkpoint
from vidspan.models.checkpoints.config import checkpoint_folder, model_folder
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.training.data.absent_queries import with_absent
from vidspan.training.data.base import Batcher, ExtraLosses, TrainingData, is_present, untrained
from vidspan.training.data.footage import load_footage
from vidspan.training.data.rejections import RejectionLoss, one_for_each_span
from vidspan.training.data.window_batches import WindowBatcher
from vidspan.training.recipe import Recipe
from vidspan.training.settings import FootageSettings

_FRAMES_PER_VIDEO = 100  # at most, so that no long video decides the statistics


@dataclass(frozen=True, kw_only=True)
class VideoData(TrainingData):
    encoders: Encoders = field()
    remix: float
    lookalikes: dict[str, float] = field(default_factory=dict)
    rejections: list[Example] = field(default_factory=list)

    def prepare(self, recipe: Recipe) -> tuple[Batcher, Checkpoint]:
        head, examples = recipe.cues, self.splits["train"]
        assert head
        stats = self._stats(recipe.train.start_from)
        reader, seed = (
            QueryReader(head.embeddings, head.words, self.encoders.image, head.word_choice),
            recipe.train.seed,
        )
        batcher = WindowBatcher(
            self.features, examples, reader, stats, self.remix, seed, self.lookalikes
        )
        model = untrained(recipe, batcher.widths)
        return batcher, VideoCheckpoint(*model, head=head, stats=stats, encoders=self.encoders)

    def extra_losses(self, recipe: Recipe, model: Checkpoint) -> ExtraLosses:
        if not (examples := self.rejections):
            return {}
        assert isinstance(model, VideoCheckpoint)
        reader = model.reader
        batcher = WindowBatcher(self.features, examples, reader, model.stats, 0, recipe.train.seed)
        # Each counts as much as a query does, and all of them no more than all queries.
        share = min(len(examples) / len(self.splits["train"]), 1)
        count = math.ceil(share * recipe.train.batch_size)
        return {"rejected": RejectionLoss(examples, batcher, count, share)}

    def _stats(self, start: str | None) -> EmbeddingStats:
        """The initial model's embedding statistics if it has this encoder, or else the data's."""
        initial = start and load_checkpoint(checkpoint_folder(model_folder(start), ""))
        image = self.encoders.image
        if isinstance(initial, VideoCheckpoint) and initial.encoders.image.is_same_model(image):
            return initial.stats
        features, examples = self.features, self.splits["train"]
        videos = {example.video: features.video(example).embeddings for example in examples}
        frames = [rows[:: -(-len(rows) // _FRAMES_PER_VIDEO)] for rows in videos.values()]
        queries = {example.query: features.query(example).embedding for example in examples}
        # The reference sentences matter only where there are few queries.
        sentences = [*queries.values(), features.query(examples[0]).references]
        return EmbeddingStats.fit(np.vstack(frames), np.vstack(sentences))


def load_videos(
    settings: FootageSettings, progress: Progress, without_scenes: Container[str] = ()
) -> VideoData:
    footage, given = load_footage(settings, progress, without_scenes)
    splits = {"train": with_absent(given["train"], given["train"], footage, settings.absent)}
    held = with_absent(given.get("validation", []), footage.examples, footage, settings.absent)
    if held:
        splits["validation"] = list(filter(is_present, held))
    held_videos = {example.video for example in held}
    return VideoData(
        splits=splits,
        features=footage,
        encoders=footage.encoders,
        absent=[example for example in held if not is_present(example)],
        rejections=one_for_each_span([e for e in footage.examples if e.video not in held_videos]),
        answered=settings.answered,
        remix=settings.remix,
        lookalikes=settings.lookalikes.model_dump(),
    )
