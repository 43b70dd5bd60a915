"""What happens between steps and epochs: progress, scoring, and saving for a resume."""

import time
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor

from vidspan.core.errors import VidspanError
from vidspan.core.progress import Report
from vidspan.metrics.scoring import score
from vidspan.models.checkpoint import Checkpoint
from vidspan.training.answers import headlines, predict
from vidspan.training.data import Data
from vidspan.training.module import Training
from vidspan.training.settings import TrainSettings


class ShowProgress(Callback):
    def __init__(self, report: Report) -> None:
        self._report = report

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self._report(trainer.global_step / trainer.num_training_batches)  # in epochs


class KeepHistory(Callback):
    """Notes each epoch's losses and scores, and keeps the best weights if an epoch is chosen.

    The test split is looked at during training only if the epoch is to be chosen on it.
    """

    def __init__(self, checkpoint: Checkpoint, data: Data, settings: TrainSettings) -> None:
        self._checkpoint, self._data, self._settings = checkpoint, data, settings
        watched = ("validation", settings.choose_epoch)
        self._splits = {name: examples for name, examples in data.splits.items() if name in watched}
        self.epochs: list[dict[str, float]] = []
        self.best: tuple[float, int, dict[str, Tensor]] | None = None  # figure, epoch and weights

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, Training)
        noted = {f"loss/{name}": mean for name, mean in module.mean_losses().items()}
        if not all(weights.isfinite().all() for weights in module.parameters()):
            raise VidspanError("The weights stopped being finite. Lower train.learning_rate.")
        if not trainer.is_global_zero:
            return
        epoch, settings = trainer.current_epoch + 1, self._settings
        is_due = epoch % settings.score_every == 0 or epoch == settings.epochs
        for split, examples in self._splits.items() if is_due else ():
            figures = headlines(score(predict(self._checkpoint, self._data, examples), examples))
            noted |= {f"{split}/{name}": figure for name, figure in figures.items()}
            figure = next(iter(figures.values()))
            if split == settings.choose_epoch and (self.best is None or figure > self.best[0]):
                state = module.network.state_dict()
                self.best = (figure, epoch, {k: v.to("cpu", copy=True) for k, v in state.items()})
        self.epochs.append(noted)
        for logger in trainer.loggers:
            logger.log_metrics(noted, epoch)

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
