"""Trains one model and writes its results to a folder."""

import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import LambdaCallback
from lightning.pytorch.loggers import TensorBoardLogger

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import write_atomically, write_versioned
from vidspan.core.progress import Progress
from vidspan.datasets.predictions import format_predictions
from vidspan.encoders.runtime.devices import find_gpu, has_bf16
from vidspan.models.checkpoints.architectures import architecture
from vidspan.models.checkpoints.checkpoint import Checkpoint
from vidspan.models.temporal_head.network import TemporalHeadLoss
from vidspan.training import run_folder
from vidspan.training.data.base import TrainingData, keeps_default
from vidspan.training.loop.callbacks import KeepHistory, SaveForResuming
from vidspan.training.loop.initial_weights import initial_model
from vidspan.training.loop.loader import BatchLoader
from vidspan.training.loop.module import TrainingModule
from vidspan.training.recipe import Recipe
from vidspan.training.reporting import plots
from vidspan.training.reporting.calibration import calibrated
from vidspan.training.reporting.predictions import predict
from vidspan.training.settings import TrainSettings


def fit(
    recipe: Recipe, data: TrainingData, folder: Path, category: str, progress: Progress
) -> None:
    """Trains, resuming from the folder's last save if any. The checkpoint is written last."""
    settings, (batcher, checkpoint) = recipe.train, initial_model(recipe, data, category)
    loss = architecture(recipe.architecture).loss(recipe.loss)
    loss = TemporalHeadLoss(loss, recipe.cues) if recipe.cues else loss
    make_loader = partial(BatchLoader, data.splits["train"], batcher, settings)
    extra_losses = data.extra_losses(recipe, checkpoint)
    module = TrainingModule(checkpoint.network, loss, extra_losses, settings, make_loader)
    history, saved = KeepHistory(checkpoint, data, settings), folder / run_folder.RESUME
    with progress.task(f"Training {category or folder.name}", settings.epochs) as report:
        show_epochs = LambdaCallback(
            on_train_batch_end=lambda t, *_: report(t.global_step / t.num_training_batches)
        )
        callbacks = [show_epochs, history, SaveForResuming(saved, settings.save_seconds)]
        with _trainer(settings, folder, callbacks) as trainer:
            trainer.fit(module, ckpt_path=_if_intact(saved), weights_only=True)
    if trainer.is_global_zero:
        checkpoint.network.to(trainer.strategy.root_device)
        _write_results(checkpoint, history, data, folder, settings)
        for path in (saved, *folder.glob("hpc_ckpt_*.ckpt")):
            path.unlink(missing_ok=True)


def _if_intact(saved: Path) -> Path | None:
    """Checks the save for resuming, which is a ZIP file."""
    if not saved.exists():
        return None
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(saved) as archive:
        if archive.testzip() is None:
            return saved
    warn(f"{saved}: this save is damaged, so training starts again from the first epoch.")
    return None


def _write_results(
    checkpoint: Checkpoint,
    history: KeepHistory,
    data: TrainingData,
    folder: Path,
    settings: TrainSettings,
) -> None:
    n_plots = settings.pictures
    scored = {split: examples for split, examples in data.splits.items() if split != "train"}

    def finish(epoch: str) -> Checkpoint:
        # The default's scorer was fitted to the network's scores as they were.
        is_kept = keeps_default(settings, data)
        finished = checkpoint if is_kept else calibrated(checkpoint, [(checkpoint, data)])
        for split, examples in scored.items():
            path = run_folder.predictions(folder, split, epoch)
            write_atomically(path, format_predictions(predict(finished, data, examples)))
        return finished

    finished, kept = finish("last"), len(history.epochs)
    if history.best:
        _, kept, weights = history.best
        checkpoint.network.load_state_dict(weights)
        finished = finish("chosen")
    record = {"kept_epoch": kept, "epochs": history.epochs}
    write_versioned(folder / run_folder.HISTORY, run_folder.FORMAT_VERSION, record)
    plots.draw_curves(history.epochs, folder / "curves.png")
    examples = scored.get("test", scored.get("validation", []))
    spread = examples[:: max(len(examples) // max(n_plots, 1), 1)]  # neighbours share a video
    for number, example in enumerate(spread[:n_plots], 1):
        plots.draw_query(finished, data, example, folder / "pictures" / f"{number}.png")
    finished.save(folder)


def _precision(settings: TrainSettings) -> Literal["32-true", "bf16-mixed", "16-mixed"]:
    if settings.precision != "auto":
        return settings.precision
    return "bf16-mixed" if has_bf16(_accelerator(settings)) else "32-true"


def _accelerator(settings: TrainSettings) -> str:
    return find_gpu() or "cpu" if settings.accelerator == "auto" else settings.accelerator


@contextmanager
def _trainer(settings: TrainSettings, folder: Path, callbacks: list[Callback]) -> Iterator[Trainer]:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice meant for programmers
        try:
            trainer = Trainer(
                accelerator=_accelerator(settings),
                devices=settings.devices,
                num_nodes=settings.machines,
                strategy="ddp" if settings.devices * settings.machines > 1 else "auto",
                precision=_precision(settings),
                max_epochs=settings.epochs,
                logger=TensorBoardLogger(folder, "logs", version="", default_hp_metric=False),
                # Under SLURM, Lightning saves here before a requeue, and loads any such save.
                default_root_dir=folder,
                callbacks=callbacks,
                use_distributed_sampler=False,
                enable_checkpointing=False,
                enable_model_summary=False,
                enable_progress_bar=False,
            )
        except MisconfigurationException as error:
            remedy = "Check train.accelerator and train.devices."
            raise VidspanError(f"{reason(error)}. {remedy}") from error
        try:
            yield trainer
        except SystemExit:  # Lightning raises this on a signal, with status 0 for SIGTERM
            raise KeyboardInterrupt from None
