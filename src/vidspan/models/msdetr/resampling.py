"""Resamples sequences, each time as one product with a matrix of weights."""

import math

import torch
from torch import Tensor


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
    starts, ends = (spans * length - 0.5)[..., None, None].unbind(2)  # (batch, spans, 1, 1)
    size, limit = (ends - starts) / bins, math.ceil(length / bins)
    samples = size.ceil().clamp(1, limit)
    sample, bin_ = torch.arange(limit, device=rows.device), torch.arange(bins, device=rows.device)
    points = starts + size * (bin_[:, None] + (sample + 0.5) / samples)  # (..., bins, limit)
    shares = ((sample < samples) & (points >= -1) & (points <= length)) / samples
    points = points.nan_to_num().clamp(0, length - 1)
    below = points.long()
    above, fraction = (below + 1).clamp(max=length - 1), points - below
    weights = points.new_zeros(*points.shape[:-1], length)
    weights.scatter_add_(-1, below, shares * (1 - fraction))
    weights.scatter_add_(-1, above, shares * fraction)
    return (weights.flatten(1, 2).to(rows.dtype) @ rows).view(*spans.shape[:2], bins, -1)
