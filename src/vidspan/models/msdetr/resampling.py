"""Resamples sequences as weighted sums of their rows."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def resample(rows: Tensor, lengths: Tensor, count: int) -> Tensor:
    """Average-pools the unpadded clips of (batch, clips, dim) to (batch, count, dim).

    A bin narrower than a clip repeats the clip that holds its middle.
    """
    bins = torch.arange(count, device=rows.device)[:, None]
    clips = torch.arange(rows.shape[1], device=rows.device)
    lengths = lengths[:, None, None]
    # Integers, so that nothing depends on rounding.
    in_bin = (2 * clips + 1) * count // (2 * lengths) == bins
    at_middle = (2 * bins + 1) * lengths // (2 * count) == clips
    weights = torch.where(lengths >= count, in_bin, at_middle).to(rows.dtype)
    return weights / weights.sum(dim=-1, keepdim=True) @ rows


def roi_align(rows: Tensor, spans: Tensor, bins: int) -> Tensor:
    """1D RoIAlign of (batch, length, dim) over (batch, spans, 2): (batch, spans, bins, dim).

    Row i lies at (i + 1/2) / length. A bin is the mean of as many evenly spaced samples as it
    covers rows, rounded up. Samples over half a row outside the sequence are zero. No span may be
    longer than the sequence.
    """
    length = rows.shape[1]
    weights = spans.new_zeros(*spans.shape[:2], bins, length)
    for index, share in _neighbours(spans, length, bins):
        weights.scatter_add_(-1, index, share)
    return (weights.flatten(1, 2).to(rows.dtype) @ rows).view(*spans.shape[:2], bins, -1)


def sparse_roi_align(rows: Tensor, spans: Tensor, bins: int) -> Tensor:
    """As `roi_align`, summing only the few rows that each bin touches. Its shapes vary."""
    batch, length, dim = rows.shape
    indices, shares = (
        torch.cat(p, -1) for p in zip(*_neighbours(spans, length, bins), strict=True)
    )
    indices += length * torch.arange(batch, device=rows.device)[:, None, None, None]
    is_used = shares != 0
    counts = is_used.sum(dim=-1).flatten()
    pooled = functional.embedding_bag(
        indices[is_used],
        rows.reshape(-1, dim),
        offsets=counts.cumsum(0) - counts,
        mode="sum",
        per_sample_weights=shares[is_used].to(rows.dtype),
    )
    return pooled.view(*spans.shape[:2], bins, dim)


def _neighbours(spans: Tensor, length: int, bins: int) -> list[tuple[Tensor, Tensor]]:
    """The row below each sample and its weight, then the row above: (batch, spans, bins, limit)."""
    starts, ends = (spans * length - 0.5)[..., None, None].unbind(2)  # (batch, spans, 1, 1)
    size, limit = (ends - starts) / bins, math.ceil(length / bins)
    samples = size.ceil().clamp(1, limit)
    sample, bin_ = torch.arange(limit, device=spans.device), torch.arange(bins, device=spans.device)
    points = starts + size * (bin_[:, None] + (sample + 0.5) / samples)
    shares = ((sample < samples) & (points >= -1) & (points <= length)) / samples
    points = points.nan_to_num().clamp(0, length - 1)
    below = points.long()
    above, fraction = (below + 1).clamp(max=length - 1), points - below
    return [(below, shares * (1 - fraction)), (above, shares * fraction)]
