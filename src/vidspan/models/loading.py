"""Loads the grounder that `--model` names."""

import os
from collections.abc import Iterable
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.encoders.model_ref import Encoders, ModelRef
from vidspan.models import ranker
from vidspan.models.auto import tuned
from vidspan.models.auto.checkpoint import load_auto
from vidspan.models.checkpoints import config
from vidspan.models.checkpoints.config import DEFAULT_MODEL, SIMILARITY
from vidspan.models.checkpoints.converted import ConvertedGrounder
from vidspan.models.grounder import Grounder
from vidspan.models.similarity.grounder import SimilarityGrounder

ModelName = str | os.PathLike[str] | None


def load_grounder(model: ModelName) -> Grounder:
    return load_grounders(model, [""])[""]


def load_grounders(
    model: ModelName, categories: Iterable[str | None]
) -> dict[str | None, Grounder]:
    """Loads each category's grounder: a shared one, unless the run trained one per category."""
    if model == SIMILARITY:
        return dict.fromkeys(categories, SimilarityGrounder())
    run = config.shipped_folder(DEFAULT_MODEL) if model is None else config.model_folder(model)
    folders = {name: config.checkpoint_folder(run, name) for name in dict.fromkeys(categories)}
    loaded = {folder: _load(folder) for folder in dict.fromkeys(folders.values())}
    return {category: loaded[folder] for category, folder in folders.items()}


def default_model_name(encoder: ModelRef) -> str:
    """The default model for an encoder. The shipped models work only with the default encoder."""
    return DEFAULT_MODEL if config.shipped_encoder() == encoder else SIMILARITY


def default_for(encoder: ModelRef) -> tuple[str, Grounder]:
    name = default_model_name(encoder)
    return name, load_grounder(name if name == SIMILARITY else None)


def load_for_raw_video(model: ModelName, encoder: ModelName) -> tuple[Grounder, Encoders]:
    if model is not None:
        require_raw_video(model)
    grounders, encoders = load_with_encoders(model, encoder, [""])
    return grounders[""], encoders


def require_raw_video(model: str | os.PathLike[str]) -> None:
    if model == SIMILARITY:
        return
    # All of a run's categories read the same features, so asking for one would not help.
    folder = config.checkpoint_folder(config.model_folder(model), None)
    if "encoders" not in config.read_config(folder) and (layout := _load(folder).layout):
        raise VidspanError(
            f"This model was trained on features that vidspan cannot extract from a video "
            f"({', '.join((*layout.video, *layout.audio))}). Pass such features with "
            "`vidspan predict --features`, train with data.layout=videos, or leave out --model."
        )


def load_with_encoders(
    model: ModelName, encoder: ModelName, categories: Iterable[str]
) -> tuple[dict[str | None, Grounder], Encoders]:
    """Loads grounders and encoders, with defaults for None. Raises if they do not match."""
    requested = Encoders.named(None if encoder is None else os.fspath(encoder))
    if model is None:
        return dict.fromkeys(categories, default_for(requested.image)[1]), requested
    grounders = load_grounders(model, categories)
    if (trained := next(iter(grounders.values())).encoders) is None:
        return grounders, requested
    audio = trained.audio and trained.audio.refreshed()
    given = Encoders(trained.image.refreshed() if encoder is None else requested.image, audio)
    for expected, actual in ((trained.image, given.image), (trained.audio, given.audio)):
        if expected and actual and not expected.is_same_model(actual):
            raise VidspanError(
                f"The model {model} was trained with the encoder {expected.described()}, not with "
                f"{actual.described()}. Use that encoder, or --model {SIMILARITY}."
            )
    return grounders, given


def _load(folder: Path) -> Grounder:
    grounder = _load_checkpoint(folder)
    return ranker.RankedGrounder(grounder, folder) if (folder / ranker.FILE).exists() else grounder


def _load_checkpoint(folder: Path) -> Grounder:
    if (stored := config.read_config(folder)).get("model") == DEFAULT_MODEL:
        return load_auto(folder)
    if "cues" in stored:
        network = ConvertedGrounder(folder, stored)
        return tuned.load_tuned(folder, network) if (folder / tuned.FILE).exists() else network
    # These import torch.
    from vidspan.models.checkpoints.checkpoint import BenchmarkCheckpoint, load_checkpoint
    from vidspan.models.checkpoints.resampling import ResamplingGrounder

    checkpoint = load_checkpoint(folder)
    if isinstance(checkpoint, BenchmarkCheckpoint) and checkpoint.encoders:
        return ResamplingGrounder(checkpoint)
    return checkpoint
