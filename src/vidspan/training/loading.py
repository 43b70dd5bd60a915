"""The order of batches, and getting them to the device in time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.utils.data import DataLoader, DistributedSampler

from vidspan.core.ahead import read_ahead
from vidspan.datasets.example import Example
from vidspan.training.data import Batcher
from vidspan.training.settings import TrainSettings

_BATCHES_AHEAD = 3


class Batches(DataLoader[Example]):
    """However many devices share them, the batches are the same."""

    def __init__(
        self,
        examples: Any,
        batcher: Batcher,
        settings: TrainSettings,
        device: torch.device,
        place: tuple[int, int],
    ) -> None:
        """`place` is the number of devices, and this one's rank among them."""
        is_cuda = device.type == "cuda"
        super().__init__(
            examples,
            batch_size=settings.batch_size // place[0],
            sampler=DistributedSampler(examples, *place, seed=settings.seed << 20),
            # The loader would pin a batch by copying it. A worker cannot pin.
            collate_fn=partial(batcher, pinned=is_cuda and not settings.workers),
            num_workers=settings.workers,
            pin_memory=is_cuda,
            generator=torch.Generator(),  # so that it draws nothing from the epoch's numbers
        )
        self._device = device

    def __iter__(self) -> Any:
        batches = super().__iter__()
        if self._device.type != "cuda" or self.num_workers:
            return batches
        return read_ahead(self._for_device(batches), _BATCHES_AHEAD)

    def _for_device(self, batches: Iterator[Any]) -> Iterator[Any]:
        torch.cuda.set_device(self._device)  # or the thread's pinning would open the first GPU
        yield from batches
