"""The anchor highlight of Eq. 9, which is most of a training step at the paper's size."""

import torch
from torch import Tensor, nn
from torch.nn import functional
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
            lambda rows: _linear(sparse_roi_align(rows, spans, self.bins).flatten(2), matrix),
            scale,
            use_reentrant=False,
        )
        return projected.to_dense()  # only now, or the product would be repeated too


def _linear(rows: Tensor, matrix: Tensor) -> Tensor:
    """`rows @ matrix.T`, perhaps in oneDNN's layout. With AMD's AVX-512 that is twice as fast."""
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    if not (has_avx512 and has_onednn and rows.dtype == torch.float32):
        return rows @ matrix.T
    return functional.linear(rows.to_mkldnn(), matrix.contiguous())
