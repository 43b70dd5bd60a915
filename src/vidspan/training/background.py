"""The background against which a run's cues are read."""

from collections.abc import Sequence

import numpy as np

from vidspan.datasets.example import Example
from vidspan.models.checkpoint import load_checkpoint
from vidspan.models.config import checkpoint_folder, model_folder
from vidspan.models.cues.background import Background
from vidspan.training.footage import Footage

_PICTURES_PER_VIDEO = 100  # at most, so that no long video decides what is usual


def background_for(start: str | None, footage: Footage, examples: Sequence[Example]) -> Background:
    """That of the model to start from, if it has the same encoder. Otherwise that of the data."""
    if start:
        earlier = load_checkpoint(checkpoint_folder(model_folder(start), ""))
        is_same = earlier.encoders and earlier.encoders.picture.is_same_as(footage.encoders.picture)
        if earlier.background and is_same:
            return earlier.background
    videos = {example.video: footage.video(example).embeddings for example in examples}
    pictures = [rows[:: -(-len(rows) // _PICTURES_PER_VIDEO)] for rows in videos.values()]
    queries = {example.query: footage.query(example).embedding for example in examples}
    # The everyday sentences matter only where there are few queries.
    sentences = [*queries.values(), footage.query(examples[0]).references]
    return Background.fitted(np.vstack(pictures), np.vstack(sentences))
