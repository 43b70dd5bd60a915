"""The Lightning module: one step, the optimiser and the order of batches."""

import math
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.utils.data import DataLoader, DistributedSampler

from vidspan.core.errors import VidspanError
from vidspan.datasets.example import Example
from vidspan.models.network import Inputs, Network, Targets
from vidspan.training.data import Batcher
from vidspan.training.settings import TrainSettings
from vidspan.training.warping import warp_time

_WARM_UP = 0.05  # of all steps
_STEPS_BETWEEN_CHECKS = 20  # reading the loss makes the host wait for the device


class Training(LightningModule):
    def __init__(
        self,
        network: Network,
        loss: nn.Module,
        examples: list[Example],
        batcher: Batcher,
        settings: TrainSettings,
    ) -> None:
        super().__init__()
        self.network, self.loss = network, loss
        self._examples, self._batcher, self._settings = examples, batcher, settings
        self._sums: dict[str, Tensor] = {}
        self._steps = 0

    def train_dataloader(self) -> DataLoader[Example]:
        """However many devices share them, the batches are the same."""
        settings, devices = self._settings, self.trainer.world_size
        examples: Any = self._examples
        return DataLoader(
            examples,
            batch_size=settings.batch_size // devices,
            sampler=DistributedSampler(
                examples, devices, self.global_rank, seed=settings.seed << 20
            ),
            collate_fn=self._batcher,
            num_workers=settings.workers,
            pin_memory=self.device.type == "cuda",
            generator=torch.Generator(),  # so that it draws nothing from the epoch's numbers
        )

    def configure_optimizers(self) -> Any:
        settings, steps = self._settings, self.trainer.estimated_stepping_batches
        make = torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam
        optimiser = make(
            self.parameters(),
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            # Under mixed precision, Lightning cannot clip a fused optimiser's gradients.
            fused=settings.precision == "32-true",
        )

        def factor(step: int) -> float:
            if settings.schedule == "constant":
                return 1.0
            warmth = min((step + 1) / (_WARM_UP * steps), 1.0)
            return warmth * (1 + math.cos(math.pi * step / steps)) / 2

        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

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
        terms = self.loss(self.network(inputs), inputs, targets, self.current_epoch)
        for name, term in terms.items():
            self._sums[name] = self._sums.get(name, 0) + term.detach()
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_CHECKS == 0:
            self.mean_losses()
        return torch.stack(list(terms.values())).sum()

    def mean_losses(self) -> dict[str, float]:
        """Of the epoch so far. All devices must call this together, and so they fail together."""
        sums = torch.as_tensor(self.trainer.strategy.reduce(torch.stack(list(self._sums.values()))))
        means = dict(zip(self._sums, (sums / self._steps).tolist(), strict=True))
        if broken := [name for name, mean in means.items() if not math.isfinite(mean)]:
            raise VidspanError(
                f"The loss ({', '.join(broken)}) stopped being finite in epoch "
                f"{self.current_epoch + 1}. Lower train.learning_rate, or train in full precision."
            )
        return means
