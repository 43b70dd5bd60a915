"""Tensor operations on padded sequences and on spans."""

import torch
from torch import Tensor


def sequence_mask(lengths: Tensor, size: int) -> Tensor:
    """Returns (batch, size), true where a position is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def midpoints(lengths: Tensor, size: int) -> Tensor:
    """Returns (batch, size): the middle of each clip, as a fraction of its video."""
    return (torch.arange(size, device=lengths.device) + 0.5) / lengths[:, None]


def gather_rows(rows: Tensor, positions: Tensor) -> Tensor:
    """Indexes (batch, n, dim) with (batch, m), and returns (batch, m, dim)."""
    return rows.gather(1, positions[..., None].expand(-1, -1, rows.shape[-1]))


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean along the last axis where `mask` is true, or 0 if it never is."""
    return values.where(mask, 0).sum(-1) / mask.sum(-1).clamp(min=1)


def from_centre(centres: Tensor, widths: Tensor) -> Tensor:
    return torch.stack([centres - widths / 2, centres + widths / 2], dim=-1)


def signed_iou(first: Tensor, second: Tensor) -> Tensor:
    """IoU, extended to disjoint spans: negative, and lower the further apart they are."""
    inner, outer = torch.maximum(first, second), torch.minimum(first, second)
    return (outer[..., 1] - inner[..., 0]) / (inner[..., 1] - outer[..., 0]).clamp(min=1e-9)
