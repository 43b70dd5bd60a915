"""From what `--model` says to a grounder."""

import os
from collections.abc import Iterable
from pathlib import Path

from vidspan.core.errors import VidspanError
from vidspan.encoders.source import Encoders, Source
from vidspan.models.config import (
    DEFAULT_MODEL,
    SIMILARITY,
    checkpoint_folder,
    model_folder,
    read_config,
    shipped_folder,
)
from vidspan.models.cues.runtime import StoredCueGrounder
from vidspan.models.grounder import Grounder
from vidspan.models.similarity.grounder import SimilarityGrounder

Model = str | os.PathLike[str] | None


def load_grounder(model: Model) -> Grounder:
    return load_grounders(model, [""])[""]


def load_grounders(model: Model, categories: Iterable[str | None]) -> dict[str | None, Grounder]:
    """Each category's grounder. They share one, unless a run trained one for each; None is any."""
    if model == SIMILARITY:
        return dict.fromkeys(categories, SimilarityGrounder())
    run = model_folder(model) if model is not None else shipped_folder(DEFAULT_MODEL)
    folders = {category: checkpoint_folder(run, category) for category in dict.fromkeys(categories)}
    loaded = {folder: _load(folder) for folder in dict.fromkeys(folders.values())}
    return {category: loaded[folder] for category, folder in folders.items()}


def default_name(encoder: Source) -> str:
    """The shipped models know only the default encoder."""
    known = Encoders.from_json(read_config(shipped_folder(DEFAULT_MODEL))["encoders"]).picture
    return DEFAULT_MODEL if known == encoder else SIMILARITY


def default_for(encoder: Source) -> tuple[str, Grounder]:
    name = default_name(encoder)
    return name, load_grounder(name if name == SIMILARITY else None)


def for_raw_video(model: Model, encoder: Model) -> tuple[Grounder, Encoders]:
    if model is not None:
        require_raw_video(model)
    grounders, encoders = with_encoders(model, encoder, [""])
    return grounders[""], encoders


def require_raw_video(model: str | os.PathLike[str]) -> None:
    if model == SIMILARITY:
        return
    # All of a run's categories read the same features, so asking for one would not help.
    folder = checkpoint_folder(model_folder(model), None)
    if "cues" not in read_config(folder) and (layout := _load(folder).layout):
        raise VidspanError(
            f"This model was trained on features that vidspan cannot extract from a video "
            f"({', '.join((*layout.video, *layout.audio))}). Give it such features with "
            "`vidspan predict --features`, or leave out --model."
        )


def with_encoders(
    model: Model, encoder: Model, categories: Iterable[str]
) -> tuple[dict[str | None, Grounder], Encoders]:
    """Settles what --model and --encoder leave open, and refuses a pair that does not fit."""
    asked = Encoders.named(None if encoder is None else os.fspath(encoder))
    if model is None:
        return dict.fromkeys(categories, default_for(asked.picture)[1]), asked
    grounders = load_grounders(model, categories)
    if (own := next(iter(grounders.values())).encoders) is None:
        return grounders, asked
    sound = own.sound and own.sound.as_it_is_now()
    given = Encoders(own.picture.as_it_is_now() if encoder is None else asked.picture, sound)
    for trained, now in ((own.picture, given.picture), (own.sound, given.sound)):
        if trained and now and not trained.is_same_as(now):
            raise VidspanError(
                f"The model {model} was trained with the encoder {trained.described()}, not with "
                f"{now.described()}. Use that encoder, or --model {SIMILARITY}."
            )
    return grounders, given


def _load(folder: Path) -> Grounder:
    config = read_config(folder)
    if "cues" in config:
        return StoredCueGrounder(folder, config)
    from vidspan.models.checkpoint import load_checkpoint  # imports torch

    return load_checkpoint(folder)
