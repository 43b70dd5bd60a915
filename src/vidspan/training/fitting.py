"""Training one model into one folder."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

import torch
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import TensorBoardLogger

from vidspan.core.errors import VidspanError, reason, some_of, warn
from vidspan.core.files import write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.datasets.predictions import format_predictions
from vidspan.encoders.devices import find_gpu, has_bf16
from vidspan.models.architectures import architecture
from vidspan.models.checkpoint import Checkpoint, checkpoint_folder, load_checkpoint
from vidspan.training import folders, pictures
from vidspan.training.answers import predict
from vidspan.training.callbacks import KeepHistory, SaveForResuming, ShowProgress
from vidspan.training.data import Batcher, Data
from vidspan.training.module import Training
from vidspan.training.recipe import Recipe
from vidspan.training.settings import TrainSettings

_OF_THE_VOCABULARY = "word_head."  # another data set numbers its words differently


def first_weights(recipe: Recipe, data: Data, batcher: Batcher, category: str) -> Checkpoint:
    torch.manual_seed(recipe.train.seed)
    network = architecture(recipe.architecture).network(batcher.widths, recipe.model)
    layout = recipe.data.features().model_copy(update={"text": data.features.text_source})
    checkpoint = Checkpoint(recipe.architecture, recipe.model, batcher.widths, layout, network)
    if recipe.train.start_from:
        _copy_weights(checkpoint_folder(Path(recipe.train.start_from), category), checkpoint)
    return checkpoint


def fit(recipe: Recipe, data: Data, folder: Path, category: str, progress: Progress) -> None:
    """Goes on from the folder's last save, if there is one. The checkpoint is written last."""
    settings, batcher = recipe.train, Batcher(data.features, data.splits["train"])
    checkpoint = first_weights(recipe, data, batcher, category)
    loss = architecture(recipe.architecture).loss(recipe.loss)
    module = Training(checkpoint.network, loss, data.splits["train"], batcher, settings)
    history, saved = KeepHistory(data.features, data.splits, settings), folder / folders.RESUME
    with progress.task(f"Training {category or folder.name}", settings.epochs) as report:
        callbacks = [ShowProgress(report), history, SaveForResuming(saved, settings.save_seconds)]
        with _trainer(recipe, folder, callbacks) as trainer:
            trainer.fit(module, ckpt_path=saved if saved.exists() else None, weights_only=True)
    if trainer.is_global_zero:
        checkpoint.network.to(trainer.strategy.root_device)
        _write_results(checkpoint, history, data, folder, settings.pictures)
        saved.unlink(missing_ok=True)


def _write_results(
    checkpoint: Checkpoint, history: KeepHistory, data: Data, folder: Path, to_draw: int
) -> None:
    scored = {split: examples for split, examples in data.splits.items() if split != "train"}

    def write_predictions(epoch: str) -> None:
        for split, examples in scored.items():
            predictions = predict(checkpoint.network, data.features, examples)
            path = folders.predictions(folder, split, epoch)
            write_atomically(path, format_predictions(predictions))

    write_predictions("last")
    kept = len(history.epochs)
    if history.best:
        _, kept, weights = history.best
        checkpoint.network.load_state_dict(weights)
        write_predictions("chosen")
    noted = {"kept_epoch": kept, "epochs": history.epochs}
    write_versioned(folder / folders.HISTORY, folders.FORMAT_VERSION, noted)
    pictures.draw_curves(history.epochs, folder / "curves.png")
    for number, example in enumerate(scored.get("test", scored.get("validation", []))[:to_draw], 1):
        path = folder / "pictures" / f"{number}.png"
        pictures.draw_query(checkpoint.network, data.features, example, path)
    checkpoint.save(folder)


def _copy_weights(folder: Path, target: Checkpoint) -> None:
    source = load_checkpoint(folder)
    given, needed = (replace(c.widths, vocabulary=0) for c in (source, target))
    if (source.name, given) != (target.name, needed):
        raise VidspanError(
            f"{folder}: this is a {source.name} for {given}, and cannot start a {target.name} for "
            f"{needed}. Give a run of the same model on the same kind of features."
        )
    offered, wanted = (
        {k: v for k, v in c.network.state_dict().items() if not k.startswith(_OF_THE_VOCABULARY)}
        for c in (source, target)
    )
    if unfit := [k for k in offered if k in wanted and offered[k].shape != wanted[k].shape]:
        raise VidspanError(
            f"{folder}: its weights {some_of(unfit, 2)} have other shapes. "
            "Use the model settings that its config.json gives."
        )
    if lacking := [name for name in wanted if name not in offered]:
        warn(f"{folder}: it has no {some_of(lacking, 2)}, so those start at random.")
    target.network.load_state_dict(offered, strict=False)


def _precision(settings: TrainSettings) -> Literal["32-true", "bf16-mixed", "16-mixed"]:
    if settings.precision != "auto":
        return settings.precision
    device = find_gpu() or "cpu" if settings.accelerator == "auto" else settings.accelerator
    return "bf16-mixed" if has_bf16(device) else "32-true"


@contextmanager
def _trainer(recipe: Recipe, folder: Path, callbacks: list[Callback]) -> Iterator[Trainer]:
    settings = recipe.train
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice meant for programmers
        try:
            trainer = Trainer(
                accelerator=settings.accelerator,
                devices=settings.devices,
                num_nodes=settings.machines,
                strategy="ddp" if settings.devices * settings.machines > 1 else "auto",
                precision=_precision(settings),
                max_epochs=settings.epochs,
                logger=TensorBoardLogger(folder, "logs", version="", default_hp_metric=False),
                callbacks=callbacks,
                use_distributed_sampler=False,
                enable_checkpointing=False,
                enable_model_summary=False,
                enable_progress_bar=False,
            )
        except MisconfigurationException as error:
            raise VidspanError(
                f"{reason(error)}. Check train.accelerator and train.devices."
            ) from error
        try:
            yield trainer
        except SystemExit:  # Lightning's answer to a signal; for SIGTERM its status is success
            raise KeyboardInterrupt from None
