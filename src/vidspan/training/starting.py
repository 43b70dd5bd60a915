"""The weights that training starts from."""

from dataclasses import replace

import torch

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.datasets.stored import StoredFeatures
from vidspan.models.checkpoint import Checkpoint, load_checkpoint, make_network
from vidspan.models.config import checkpoint_folder, model_folder
from vidspan.training.cue_batches import CueBatcher
from vidspan.training.data import Batcher, Data
from vidspan.training.recipe import Recipe
from vidspan.training.settings import DataSettings

_OF_THE_VOCABULARY = "word_head."  # another data set numbers its words differently
_ADDITIONS = ("of_pictures.", "of_query.", "of_sound.", "inner.sound.")  # that training grows into


def first_weights(recipe: Recipe, data: Data, batcher: Batcher, category: str) -> Checkpoint:
    widths = batcher.widths
    torch.manual_seed(recipe.train.seed)
    network = make_network(recipe.architecture, recipe.model, widths, recipe.cues)
    checkpoint = Checkpoint(recipe.architecture, recipe.model, widths, network, cues=recipe.cues)
    if isinstance(features := data.features, StoredFeatures):
        assert isinstance(recipe.data, DataSettings)
        layout = recipe.data.features().model_copy(update={"text": features.text_source})
        lengths = [example.duration for split in data.splits.values() for example in split]
        checkpoint = replace(
            checkpoint, layout=layout, longest=max(filter(None, lengths), default=None)
        )
    else:
        assert isinstance(batcher, CueBatcher)
        checkpoint = replace(checkpoint, encoders=features.encoders, background=batcher.background)
    if not (start := recipe.train.start_from):
        return checkpoint
    source = load_checkpoint(checkpoint_folder(model_folder(start), category))
    _check_kind(start, source, checkpoint)
    _copy_weights(start, source, checkpoint)
    return replace(checkpoint, calibration=source.calibration) if recipe.cues else checkpoint


def _check_kind(name: str, source: Checkpoint, target: Checkpoint) -> None:
    """Cues mean much the same with any encoder, so a model that reads them may start any other."""
    given, needed = (
        "raw video" if one.cues else replace(one.widths, vocabulary=0) for one in (source, target)
    )
    if (source.name, given) != (target.name, needed):
        raise VidspanError(
            f"{name}: this is a {source.name} for {given}, and cannot start a {target.name} for "
            f"{needed}. Give a run of the same model on the same kind of features."
        )


def _copy_weights(name: str, source: Checkpoint, target: Checkpoint) -> None:
    offered, wanted = (
        {k: v for k, v in c.network.state_dict().items() if not k.startswith(_OF_THE_VOCABULARY)}
        for c in (source, target)
    )
    if unfit := [k for k in offered if k in wanted and offered[k].shape != wanted[k].shape]:
        raise VidspanError(
            f"{name}: its weights {some_of(unfit, 2)} have other shapes. "
            "Use the model settings that its config.json gives."
        )
    if lacking := [k for k in wanted if k not in offered and not k.startswith(_ADDITIONS)]:
        warn(f"{name}: it has no {some_of(lacking, 2)}, so those start at random.")
    if any(k.startswith(_ADDITIONS) and k not in wanted for k in offered):
        warn(f"{name}: it reads sound or embeddings, which this run's settings leave out.")
    target.network.load_state_dict(offered, strict=False)
