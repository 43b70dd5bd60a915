"""Shuffles, shards and prefetches batches."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from lightning.pytorch import Trainer
from torch.utils.data import DataLoader, DistributedSampler

from vidspan.core.prefetch import prefetch
from vidspan.datasets.example import Example
from vidspan.training.data.base import Batcher
from vidspan.training.settings import TrainSettings

_PREFETCHED = 3


class BatchLoader(DataLoader[Example]):
    """A loader whose global batches are the same for any number of devices."""

    def __init__(
        self, examples: Any, batcher: Batcher, settings: TrainSettings, trainer: Trainer
    ) -> None:
        self._device, world_size = trainer.strategy.root_device, trainer.world_size
        is_cuda, rank = self._device.type == "cuda", trainer.global_rank
        super().__init__(
            examples,
            batch_size=settings.batch_size // world_size,
            sampler=DistributedSampler(examples, world_size, rank, seed=settings.seed << 20),
            # The loader would pin a batch by copying it. A worker cannot pin.
            collate_fn=partial(batcher, pinned=is_cuda and not settings.workers),
            num_workers=settings.workers,
            pin_memory=is_cuda,
            generator=torch.Generator(),  # so that it draws nothing from the global generator
        )

    def __iter__(self) -> Any:
        batches = super().__iter__()
        if self._device.type != "cuda" or self.num_workers:
            return batches
        return prefetch(self._for_device(batches), _PREFETCHED)

    def _for_device(self, batches: Iterator[Any]) -> Iterator[Any]:
        torch.cuda.set_device(self._device)  # or the thread's pinning would open the first GPU
        yield from batches
