"""Runs a compiled network, which saves a GPU thousands of small kernel launches."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from vidspan.models.network import Inputs, Network, Outputs, Targets

_WARM_UP_STEPS = 30


class Compiled:
    """A network compiled for one shape: batches are padded to the largest of the first few.

    The rare batch that does not fit runs uncompiled.
    """

    def __init__(self, network: Network, **options: Any) -> None:
        self._network = network
        self._compiled = torch.compile(network.forward, dynamic=False, **options)
        self._steps = 0
        self._shape = (0, 0, 0)  # queries, clips and tokens

    def __call__(self, inputs: Inputs, targets: Targets) -> tuple[Outputs, Inputs, Targets]:
        """Returns the outputs, and the batch as it was padded."""
        shape = (*inputs.video.shape[:2], inputs.text.shape[1])
        self._steps += 1
        if self._steps <= _WARM_UP_STEPS:
            self._shape = tuple(map(max, shape, self._shape))  # type: ignore[assignment]
        queries, clips, tokens = self._shape
        fits = shape[0] == queries and shape[1] <= clips and shape[2] <= tokens
        if self._steps <= _WARM_UP_STEPS or not fits:
            return self._network(inputs), inputs, targets
        inputs = inputs._replace(
            video=_pad(inputs.video, clips),
            text=_pad(inputs.text, tokens),
            audio=None if inputs.audio is None else _pad(inputs.audio, clips),
            words=None if inputs.words is None else _pad(inputs.words, tokens),
        )
        targets = targets._replace(saliency=_pad(targets.saliency, clips))
        return self._compiled(inputs), inputs, targets


def _pad(rows: Tensor, length: int) -> Tensor:
    return functional.pad(rows, (0, 0) * (rows.ndim - 2) + (0, length - rows.shape[1]))
