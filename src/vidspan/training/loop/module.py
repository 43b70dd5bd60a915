"""The Lightning module: one step, and the optimiser."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from torch import Tensor, nn

from vidspan.core.errors import VidspanError
from vidspan.models.network import Inputs, Network, Targets
from vidspan.training.augment.time_warp import warp_time
from vidspan.training.data.base import ExtraLosses
from vidspan.training.loop.compiled import Compiled
from vidspan.training.loop.loader import BatchLoader
from vidspan.training.settings import TrainSettings

_MakeLoader = Callable[[Trainer], BatchLoader]
_WARM_UP = 0.05  # of all steps
_STEPS_BETWEEN_CHECKS = 50  # reading the loss makes the host wait for the device


class TrainingModule(LightningModule):
    def __init__(
        self,
        network: Network,
        loss: nn.Module,
        extra_losses: ExtraLosses,
        settings: TrainSettings,
        make_loader: _MakeLoader,
    ) -> None:
        super().__init__()
        self.network, self.loss, self._extra_losses = network, loss, extra_losses
        self._settings, self._make_loader = settings, make_loader
        self._sums: dict[str, Tensor] = {}
        self._steps = 0
        self._compiled: Compiled | None = None

    def on_train_start(self) -> None:
        if self._settings.compile and self.device.type == "cuda":
            self._compiled = Compiled(self.network, mode="reduce-overhead")

    def train_dataloader(self) -> BatchLoader:
        return self._make_loader(self.trainer)

    def configure_optimizers(self) -> Any:
        settings, steps = self._settings, self.trainer.estimated_stepping_batches
        make = torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam
        optimiser = make(
            self.parameters(),
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=settings.precision != "16-mixed",  # or scaled gradients would be clipped
        )

        def factor(step: int) -> float:
            if settings.schedule == "constant":
                return 1.0
            warm_up = min((step + 1) / (_WARM_UP * steps), 1.0)
            return warm_up * (1 + math.cos(math.pi * step / steps)) / 2

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_gradient_clipping(self, *_: Any, **__: Any) -> None:
        """Clips here, as Lightning's clipping refuses a fused optimiser in mixed precision."""
        nn.utils.clip_grad_norm_(self.parameters(), self._settings.clip_norm)

    def on_train_epoch_start(self) -> None:
        # An epoch's random numbers depend on nothing before it, so resuming from one is exact.
        parts = [self._settings.seed, self.current_epoch, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(parts).generate_state(1)[0]))
        self._sums, self._steps = {}, 0

    def training_step(self, batch: tuple[Inputs, Targets]) -> Tensor:
        inputs, targets = batch
        if spread := self._settings.time_warp:
            powers = (spread * torch.randn(len(inputs.video), device=self.device)).exp()
            inputs, targets = warp_time(inputs, targets, powers)
        if self._compiled:
            outputs, inputs, targets = self._compiled(inputs, targets)
        else:
            outputs = self.network(inputs)
        terms = self.loss(outputs, inputs, targets, self.current_epoch)
        terms |= {name: loss(self.network) for name, loss in self._extra_losses.items()}
        for name, term in terms.items():
            self._sums[name] = self._sums.get(name, 0) + term.detach()
        self._steps += 1
        return torch.stack(list(terms.values())).sum()

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        if self._steps % _STEPS_BETWEEN_CHECKS == 0:
            self.mean_losses()

    def mean_losses(self) -> dict[str, float]:
        """The epoch's mean losses so far. All devices must call this, and so fail together."""
        sums = torch.as_tensor(self.trainer.strategy.reduce(torch.stack(list(self._sums.values()))))
        means = dict(zip(self._sums, (sums / self._steps).tolist(), strict=True))
        if broken := [name for name, mean in means.items() if not math.isfinite(mean)]:
            raise VidspanError(
                f"The loss ({', '.join(broken)}) stopped being finite in epoch "
                f"{self.current_epoch + 1}. Lower train.learning_rate, or train in full precision."
            )
        return means
