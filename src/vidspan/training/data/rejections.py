"""Trains on rejected moments. A rejection says nothing of the rest of its video."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from vidspan.datasets.example import Example
from vidspan.models.network import Inputs, Network, Outputs, Targets
from vidspan.models.ops import masked_mean, sequence_mask, signed_iou
from vidspan.training.data.base import Batcher

_SAME_IOU = 0.5  # a candidate that overlaps a rejected span so much is that moment


@dataclass(frozen=True)
class RejectionLoss:
    """Draws a few rejections at each step, and lowers the scores of just those moments."""

    examples: Sequence[Example]  # each has a rejected span as its one window
    batcher: Batcher
    count: int
    weight: float

    def __call__(self, network: Network) -> Tensor:
        device = next(network.parameters()).device
        drawn = torch.randint(len(self.examples), (self.count,)).tolist()
        # A batcher is seeded by its queries' ids, and a few rejections would repeat one batch.
        seed = int(torch.randint(2**31, ()))
        inputs, targets = self.batcher([replace(self.examples[n], qid=seed) for n in drawn])
        outputs = network(Inputs(*(t if t is None else t.to(device) for t in inputs)))  # type: ignore[arg-type]
        return self.weight * rejection_loss(outputs, Targets(*(t.to(device) for t in targets)))


def one_for_each_span(examples: Sequence[Example]) -> list[Example]:
    return [
        replace(example, windows=span[None], rejected=None)
        for example in examples
        for span in (() if example.rejected is None else example.rejected)
    ]


def rejection_loss(outputs: Outputs, rejected: Targets) -> Tensor:
    """The cross-entropy, with a target of 0, of the candidates that are a rejected moment."""
    overlap = signed_iou(outputs.spans.detach().clamp(0, 1)[:, :, None], rejected.windows[:, None])
    is_window = sequence_mask(rejected.window_counts, overlap.shape[-1])[:, None]
    is_rejected = (is_window & (overlap >= _SAME_IOU)).any(dim=-1)
    return masked_mean(functional.softplus(outputs.scores.float()), is_rejected).mean()
