"""What every trainable model takes and gives. Times are fractions of a video's duration."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Widths:
    """The sizes that the data decide."""

    video: int
    text: int
    audio: int = 0  # 0 for a model without sound
    vocabulary: int = 0  # the number of classes in `Inputs.words`; 0 if there are none


class Inputs(NamedTuple):
    """A video's clips divide it evenly. Padding comes last, and may hold any finite numbers."""

    video: Tensor  # (batch, clips, widths.video)
    video_lengths: Tensor  # (batch,)
    text: Tensor  # (batch, tokens, widths.text)
    text_lengths: Tensor  # (batch,)
    audio: Tensor | None = None  # (batch, clips, widths.audio)
    words: Tensor | None = None  # (batch, tokens): each token's class, for training only


class Targets(NamedTuple):
    windows: Tensor  # (batch, windows, 2): start and end
    window_counts: Tensor  # (batch,); may be 0
    saliency: Tensor  # (batch, clips), from 0 to 1


@dataclass(frozen=True, eq=False)
class Outputs:
    """Each model adds what its loss needs."""

    spans: Tensor  # (batch, candidates, 2): start and end, which may lie outside the video
    scores: Tensor  # (batch, candidates) logits; minus infinity for padding
    saliency: Tensor  # (batch, clips) logits
    representations: Tensor  # (batch, clips, width): each clip, having seen the query
    earlier_spans: Tensor | None  # (steps, batch, candidates, 2), if the spans were refined


class Network(nn.Module):
    """`forward` takes `Inputs` and gives `Outputs`."""

    width: int  # of `Outputs.representations`
    nms: float = 1.0  # answers may overlap by up to this IoU


def within(lengths: Tensor, size: int) -> Tensor:
    """(batch, size): true where a position is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def midpoints(lengths: Tensor, size: int) -> Tensor:
    """(batch, size): the middle of each clip, as a fraction of its video."""
    return (torch.arange(size, device=lengths.device) + 0.5) / lengths[:, None]


def rows_at(rows: Tensor, positions: Tensor) -> Tensor:
    """(batch, n, width) and (batch, m) give (batch, m, width)."""
    return rows.gather(1, positions[..., None].expand(-1, -1, rows.shape[-1]))


def mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    """The mean along the last axis of the chosen values, and 0 where none is chosen."""
    return values.where(chosen, 0).sum(-1) / chosen.sum(-1).clamp(min=1)


def from_centre(centres: Tensor, widths: Tensor) -> Tensor:
    return torch.stack([centres - widths / 2, centres + widths / 2], dim=-1)


def signed_iou(first: Tensor, second: Tensor) -> Tensor:
    """The IoU of spans that overlap. For others it is negative, and lower the further apart."""
    inner, outer = torch.maximum(first, second), torch.minimum(first, second)
    return (outer[..., 1] - inner[..., 0]) / (inner[..., 1] - outer[..., 0]).clamp(min=1e-9)
