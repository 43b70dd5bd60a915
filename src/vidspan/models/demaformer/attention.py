"""The attention block, and the layers round its moving average (Eq. 1 to 12)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.average import moving_average
from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import Dropout, join_heads, split_heads

_ACTIVATIONS = {"silu": nn.SiLU, "tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


class DampedEma(nn.Module):
    """Eq. 1 to 3. It looks only backwards, so padding at the end changes nothing before it."""

    def __init__(self, width: int, *, damped: bool) -> None:
        super().__init__()
        self.into, self.out_of = nn.Linear(width, width), nn.Linear(width, width)
        self.weight = nn.Parameter(0.2 * torch.randn(width))
        self.damping = nn.Parameter(0.2 * torch.randn(width)) if damped else None

    def forward(self, inputs: Tensor, then: nn.Linear) -> Tensor:
        """Also applies `then`, whose matrix is joined with that of Eq. 3 to spare a product."""
        averaged = moving_average(self.into(inputs), self.weight, self.damping)
        return functional.linear(averaged, then.weight @ self.out_of.weight, then(self.out_of.bias))


class DemaAttention(nn.Module):
    """Eq. 4 to 12."""

    def __init__(self, settings: DemaFormerSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.dropout = Dropout(settings.dropout)
        damped = settings.ema == "damped"
        self.ema = None if settings.ema == "off" else DampedEma(width, damped=damped)
        self.activation = _ACTIVATIONS[settings.activation]()
        self.of_average = nn.Linear(width, 3 * width)  # those of Eq. 5, 10 and 11, as one product
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # a bias would cancel in the softmax
        self.value = nn.Linear(width, width)
        self.of_attended = nn.Linear(width, width)

    def forward(self, inputs: Tensor, is_real: Tensor, count: int | None = None) -> Tensor:
        """(batch, length, width), and (batch, length) that is false for padding.

        Only the first `count` rows are given back.
        """
        averaged = self.ema(inputs, self.of_average) if self.ema else self.of_average(inputs)
        local, gate, direct = averaged.chunk(3, dim=-1)
        local = self.activation(local)
        keys, values = self.key(inputs), self.value(local)
        if count is not None:
            inputs, local, gate, direct = (t[:, :count] for t in (inputs, local, gate, direct))
        asking, keys, values = (
            split_heads(t, self.heads) for t in (self.query(inputs), keys, values)
        )
        attended = functional.scaled_dot_product_attention(
            asking, keys, values, is_real[:, None, None]
        )
        update = self.activation(direct + self.of_attended(local * join_heads(attended)))
        mixed: Tensor = inputs.addcmul(gate.sigmoid(), self.dropout(update) - inputs)
        return mixed
