"""The weights that training starts from."""

from dataclasses import replace

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.models.checkpoints.checkpoint import Checkpoint, load_checkpoint
from vidspan.models.checkpoints.config import checkpoint_folder, model_folder
from vidspan.training.data.base import Batcher, TrainingData
from vidspan.training.recipe import Recipe

_VOCABULARY_KEYS = "word_head."  # another data set numbers its words differently
# Inputs that a run may add to those of the model that it starts from.
_OPTIONAL_KEYS = ("of_pictures.", "of_query.", "of_words.", "of_sound.", "inner.sound.")


def initial_model(recipe: Recipe, data: TrainingData, category: str) -> tuple[Batcher, Checkpoint]:
    """Makes the batcher, and a model with random weights or those of `train.start_from`."""
    batcher, model = data.prepare(recipe)
    if not (start := recipe.train.start_from):
        return batcher, model
    source = load_checkpoint(checkpoint_folder(model_folder(start), category))
    if (source.name, source.input_kind) != (model.name, model.input_kind):
        raise VidspanError(
            f"{start}: this is a {source.name} for {source.input_kind}, and cannot start a "
            f"{model.name} for {model.input_kind}. Give a run of the same model on the same kind "
            "of features."
        )
    _copy_weights(start, source, model)
    return batcher, replace(model, calibration=source.calibration) if recipe.cues else model


def _copy_weights(name: str, source: Checkpoint, target: Checkpoint) -> None:
    stored, needed = (
        {k: v for k, v in c.network.state_dict().items() if not k.startswith(_VOCABULARY_KEYS)}
        for c in (source, target)
    )
    if mismatched := [k for k in stored if k in needed and stored[k].shape != needed[k].shape]:
        raise VidspanError(
            f"{name}: its weights {some_of(mismatched, 2)} have other shapes. "
            "Use the model settings in its config.json."
        )
    if missing := [k for k in needed if k not in stored and not k.startswith(_OPTIONAL_KEYS)]:
        warn(f"{name}: it has no {some_of(missing, 2)}, so those start at random.")
    if any(k.startswith(_OPTIONAL_KEYS) and k not in needed for k in stored):
        warn(f"{name}: it reads audio, embeddings or words, which this run's settings leave out.")
    target.network.load_state_dict(stored, strict=False)
