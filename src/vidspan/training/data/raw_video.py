"""Training data for the temporal head: footage, absent queries and remixes."""

import math
from collections.abc import Container
from dataclasses import dataclass, field, replace
from itertools import filterfalse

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
from vidspan.training.data.footage import Footage, dealt, held_out, load_footage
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
    labels: list[Example] = field(default_factory=list)  # all of them, as they were given
    folds: list["VideoData"] = field(default_factory=list)  # each holds out another part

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
    footage = load_footage(settings, progress, without_scenes)
    data = _holding_out(held_out(footage.examples, settings), footage, settings)
    folds = dealt(footage.examples, settings.folds) if settings.folds else []
    return replace(data, folds=[_holding_out(held, footage, settings) for held in folds])


def _holding_out(held: list[Example], footage: Footage, settings: FootageSettings) -> VideoData:
    def with_some_absent(examples: list[Example], pool: list[Example]) -> list[Example]:
        """Another video's query is taken to have no answer only in what is labelled throughout."""
        timed = [example for example in examples if not example.has_only_rejections]
        return with_absent(timed, pool, footage, settings.absent) if settings.complete else timed

    is_held = set(held).__contains__
    rest = list(filterfalse(is_held, footage.examples))
    splits = {"train": with_some_absent(rest, rest)}
    if validation := with_some_absent(held, footage.examples):
        splits["validation"] = list(filter(is_present, validation))
    return VideoData(
        splits=splits,
        features=footage,
        encoders=footage.encoders,
        absent=list(filterfalse(is_present, validation)),
        rejections=one_for_each_span(rest),
        labels=footage.examples,
        answered=settings.answered,
        remix=settings.remix,
        lookalikes=settings.lookalikes.model_dump(),
    )
