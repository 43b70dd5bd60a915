"""Training one model into one folder."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.loggers import TensorBoardLogger

from vidspan.core.errors import VidspanError, reason
from vidspan.core.files import write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.datasets.predictions import format_predictions
from vidspan.encoders.devices import find_gpu, has_bf16
from vidspan.models.architectures import architecture
from vidspan.models.checkpoint import Checkpoint
from vidspan.models.cues.network import CueLoss
from vidspan.training import folders, pictures
from vidspan.training.answers import calibrated, predict
from vidspan.training.callbacks import KeepHistory, SaveForResuming, ShowProgress
from vidspan.training.data import Data, make_batcher
from vidspan.training.module import Training
from vidspan.training.recipe import Recipe
from vidspan.training.settings import TrainSettings
from vidspan.training.starting import first_weights


def fit(recipe: Recipe, data: Data, folder: Path, category: str, progress: Progress) -> None:
    """Goes on from the folder's last save, if there is one. The checkpoint is written last."""
    settings, batcher = recipe.train, make_batcher(recipe, data)
    checkpoint = first_weights(recipe, data, batcher, category)
    loss = architecture(recipe.architecture).loss(recipe.loss)
    loss = CueLoss(loss, recipe.cues) if recipe.cues else loss
    module = Training(checkpoint.network, loss, data.splits["train"], batcher, settings)
    history, saved = KeepHistory(checkpoint, data, settings), folder / folders.RESUME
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

    def finish(epoch: str) -> Checkpoint:
        finished = calibrated(checkpoint, data)
        for split, examples in scored.items():
            predictions = predict(finished, data, examples)
            path = folders.predictions(folder, split, epoch)
            write_atomically(path, format_predictions(predictions))
        return finished

    finished, kept = finish("last"), len(history.epochs)
    if history.best:
        _, kept, weights = history.best
        checkpoint.network.load_state_dict(weights)
        finished = finish("chosen")
    noted = {"kept_epoch": kept, "epochs": history.epochs}
    write_versioned(folder / folders.HISTORY, folders.FORMAT_VERSION, noted)
    pictures.draw_curves(history.epochs, folder / "curves.png")
    examples = scored.get("test", scored.get("validation", []))
    spread = examples[:: max(len(examples) // max(to_draw, 1), 1)]  # neighbours share a video
    for number, example in enumerate(spread[:to_draw], 1):
        path = folder / "pictures" / f"{number}.png"
        pictures.draw_query(finished, data, example, path)
    finished.save(folder)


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
