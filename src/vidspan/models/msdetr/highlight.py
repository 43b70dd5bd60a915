"""The anchor highlight of Eq. 9, which is most of a training step at the paper's size."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from vidspan.models.msdetr.resampling import roi_align, sparse_roi_align

_LEAST_SPARSE_BINS = 16  # smaller models keep the dense product, which costs them little


class Highlight(nn.Sequential):
    """A feed-forward network over each anchor's RoI features at every scale."""

    def __init__(self, scales: int, bins: int, dim: int) -> None:
        super().__init__(nn.Linear(scales * bins * dim, dim), nn.ReLU(), nn.Linear(dim, dim))
        self.bins = bins

    def forward(self, spans: Tensor, scales: list[Tensor]) -> Tensor:  # type: ignore[override]
        first, activation, second = self
        assert isinstance(first, nn.Linear)
        hidden: Tensor = first.bias
        # Each scale multiplies its own columns, as concatenating the scales copies 400 MB.
        for scale, matrix in zip(scales, first.weight.chunk(len(scales), 1), strict=True):
            hidden = hidden + self._project(scale, spans, matrix)
        highlight: Tensor = second(activation(hidden))
        return highlight

    def _project(self, scale: Tensor, spans: Tensor, matrix: Tensor) -> Tensor:
        is_float_cpu = scale.is_cpu and not torch.is_autocast_enabled("cpu")
        if not (self.training and is_float_cpu and self.bins >= _LEAST_SPARSE_BINS):
            return roi_align(scale, spans, self.bins).flatten(2) @ matrix.T
        # The RoI features are cheap to pool again for the backward pass, and 2 GB to keep.
        projected: Tensor = checkpoint(
            lambda rows: sparse_roi_align(rows, spans, self.bins).flatten(2) @ matrix.T,
            scale,
            use_reentrant=False,
        )
        return projected
