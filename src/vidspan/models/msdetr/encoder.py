"""The multi-scale visual-linguistic encoder (Eq. 1 to 6)."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.layers import AddAndNorm, Dropout, attend, feed_forward, join_heads, split_heads
from vidspan.models.msdetr.settings import MSDETRSettings


class CrossModalAttention(nn.Module):
    """One modality attends to both under one softmax, with its own projections for each."""

    def __init__(self, settings: MSDETRSettings) -> None:
        super().__init__()
        dim, self.heads = settings.width, settings.heads
        self.queries = nn.Linear(dim, 2 * dim)  # for the video, and for the text
        self.of_video = nn.Linear(dim, 2 * dim)  # keys and values
        self.of_text = nn.Linear(dim, 2 * dim)
        self.dropout = Dropout(settings.dropout)
        self.out = nn.Linear(dim, dim)

    def forward(self, inputs: Tensor, video: Tensor, text: Tensor, is_token: Tensor) -> Tensor:
        queries = torch.cat(self._halves(self.queries(inputs)), dim=-1)
        video_keys, video_values = self._halves(self.of_video(video))
        text_keys, text_values = self._halves(self.of_text(text))
        # Each key is zero where it meets the query for the other modality, which makes this one
        # ordinary attention, for which there are fused kernels.
        size = video_keys.shape[-1]
        keys = [functional.pad(video_keys, (0, size)), functional.pad(text_keys, (size, 0))]
        attended = attend(
            queries * math.sqrt(2),  # the scale is that of a query half as wide
            torch.cat(keys, dim=2),
            torch.cat([video_values, text_values], dim=2),
            functional.pad(is_token, (video.shape[1], 0), value=True),
            self.dropout,
        )
        projected: Tensor = self.out(join_heads(attended))
        return projected

    def _halves(self, projected: Tensor) -> tuple[Tensor, ...]:
        return split_heads(projected, 2 * self.heads).chunk(2, dim=1)


class _Branch(nn.Module):
    """One modality's half of an encoder layer."""

    def __init__(self, settings: MSDETRSettings) -> None:
        super().__init__()
        dim, dropout = settings.width, settings.dropout
        self.attention = CrossModalAttention(settings)
        self.feed_forward = feed_forward(dim, dim, dim, nn.GELU())
        self.add_attended, self.add_fed = AddAndNorm(dim, dropout), AddAndNorm(dim, dropout)

    def forward(self, inputs: Tensor, video: Tensor, text: Tensor, is_token: Tensor) -> Tensor:
        inputs = self.add_attended(inputs, self.attention(inputs, video, text, is_token))
        updated: Tensor = self.add_fed(inputs, self.feed_forward(inputs))
        return updated


class _Downsample(nn.Module):
    """A strided convolution over (batch, length, dim), then a norm."""

    def __init__(self, dim: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(dim, dim, kernel, stride, (kernel - stride + 1) // 2)
        self.norm = nn.LayerNorm(dim)

    def forward(self, rows: Tensor, added: Tensor | float = 0.0) -> Tensor:
        outputs: Tensor = self.norm(self.convolution(rows.mT).mT + added)
        return outputs


class EncoderLayer(nn.Module):
    def __init__(self, settings: MSDETRSettings, index: int, *, updates_text: bool) -> None:
        super().__init__()
        dim, ratio = settings.width, settings.reduction(index)
        self.merge = _Downsample(dim, kernel=3, stride=2) if ratio else None
        self.reduce = _Downsample(dim, kernel=ratio, stride=ratio) if ratio else nn.Identity()
        self.video = _Branch(settings)
        self.text = _Branch(settings) if updates_text else None

    def forward(
        self, video: Tensor, text: Tensor, is_token: Tensor, positions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Updates video and text. `positions`, (frames, dim), are added again after halving."""
        if self.merge is not None:
            pooled = functional.avg_pool1d(positions.T, 2 * len(positions) // video.shape[1]).T
            video = self.merge(video, pooled)
        reduced = self.reduce(video)
        new_text = text if self.text is None else self.text(text, reduced, text, is_token)
        return self.video(video, reduced, text, is_token), new_text
