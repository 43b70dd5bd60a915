"""Lightning callbacks that score each epoch and save state for resuming."""

import time
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor

from vidspan.core.errors import VidspanError
from vidspan.metrics.scoring import score
from vidspan.models.checkpoints.checkpoint import Checkpoint
from vidspan.training.data.base import TrainingData
from vidspan.training.loop.module import TrainingModule
from vidspan.training.reporting.predictions import headlines, predict
from vidspan.training.settings import TrainSettings


class KeepHistory(Callback):
    """Records each epoch's losses and scores, and keeps the best weights if an epoch is chosen.

    The test split is scored during training only if the epoch is to be chosen on it.
    """

    def __init__(self, checkpoint: Checkpoint, data: TrainingData, settings: TrainSettings) -> None:
        self._checkpoint, self._data, self._settings = checkpoint, data, settings
        watched = ("validation", settings.choose_epoch)
        self._splits = {name: examples for name, examples in data.splits.items() if name in watched}
        self.epochs: list[dict[str, float]] = []
        self.best: tuple[float, int, dict[str, Tensor]] | None = None  # metric, epoch and weights

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, TrainingModule)
        record = {f"loss/{name}": mean for name, mean in module.mean_losses().items()}
        if not all(weights.isfinite().all() for weights in module.parameters()):
            raise VidspanError("The weights stopped being finite. Lower train.learning_rate.")
        if not trainer.is_global_zero:
            return
        epoch, settings = trainer.current_epoch + 1, self._settings
        is_due = epoch % settings.score_every == 0 or epoch == settings.epochs
        for split, examples in self._splits.items() if is_due else ():
            metrics = headlines(score(predict(self._checkpoint, self._data, examples), examples))
            record |= {f"{split}/{name}": metric for name, metric in metrics.items()}
            metric = next(iter(metrics.values()))
            if split == settings.choose_epoch and (self.best is None or metric > self.best[0]):
                state = module.network.state_dict()
                self.best = (metric, epoch, {k: v.to("cpu", copy=True) for k, v in state.items()})
        self.epochs.append(record)
        for logger in trainer.loggers:
            logger.log_metrics(record, epoch)

    def state_dict(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.epochs, self.best = state_dict["epochs"], state_dict["best"]


class SaveForResuming(Callback):
    def __init__(self, path: Path, seconds_between: float) -> None:
        self._path, self._seconds_between = path, seconds_between
        self._saved_at = time.monotonic()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        is_due = time.monotonic() - self._saved_at >= self._seconds_between
        if trainer.strategy.broadcast(is_due):  # the first device's clock decides for all
            unfinished = self._path.with_suffix(".tmp")
            trainer.save_checkpoint(unfinished, weights_only=False)
            if trainer.is_global_zero:
                unfinished.replace(self._path)
            self._saved_at = time.monotonic()
