"""The attention block, and the layers around its moving average (Eq. 1 to 12)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention

from vidspan.models.demaformer.moving_average import moving_average
from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import Dropout, join_heads, split_heads

_ACTIVATIONS = {"silu": nn.SiLU, "tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


class DampedEma(nn.Module):
    """Damped moving average (Eq. 1 to 3). It is causal, so trailing padding changes nothing."""

    def __init__(self, dim: int, *, damped: bool) -> None:
        super().__init__()
        self.into, self.out_of = nn.Linear(dim, dim), nn.Linear(dim, dim)
        self.weight = nn.Parameter(0.2 * torch.randn(dim))
        self.damping = nn.Parameter(0.2 * torch.randn(dim)) if damped else None

    def forward(self, inputs: Tensor, projection: nn.Linear) -> Tensor:
        """Averages, then applies `projection`, fused with Eq. 3's matrix to save a product."""
        averaged = moving_average(self.into(inputs), self.weight, self.damping)
        weight = projection.weight @ self.out_of.weight
        return linear(averaged, weight, projection(self.out_of.bias))


class DemaAttention(nn.Module):
    """Gated attention over a moving average (Eq. 4 to 12)."""

    def __init__(self, settings: DemaFormerSettings) -> None:
        super().__init__()
        dim, self.heads = settings.width, settings.heads
        self.dropout = Dropout(settings.dropout)
        damped = settings.ema == "damped"
        self.ema = None if settings.ema == "off" else DampedEma(dim, damped=damped)
        self.activation = _ACTIVATIONS[settings.activation]()
        self.of_average = nn.Linear(dim, 3 * dim)  # Eq. 5, 10 and 11 as one product
        self.query = nn.Linear(dim, dim)
        self.key = nn.Linear(dim, dim, bias=False)  # a bias would cancel in the softmax
        self.value = nn.Linear(dim, dim)
        self.of_attended = nn.Linear(dim, dim)

    def forward(self, inputs: Tensor, mask: Tensor, count: int | None = None) -> Tensor:
        """Returns the first `count` rows of (batch, length, dim). `mask` is false for padding."""
        averaged = self.ema(inputs, self.of_average) if self.ema else self.of_average(inputs)
        local, gate, direct = averaged.chunk(3, dim=-1)
        local = self.activation(local)
        keys, values = self.key(inputs), self.value(local)
        if count is not None:
            inputs, local, gate, direct = (t[:, :count] for t in (inputs, local, gate, direct))
        q, k, v = (split_heads(t, self.heads) for t in (self.query(inputs), keys, values))
        attended = scaled_dot_product_attention(q, k, v, mask[:, None, None])
        update = self.activation(direct + self.of_attended(local * join_heads(attended)))
        mixed: Tensor = inputs.addcmul(gate.sigmoid(), self.dropout(update) - inputs)
        return mixed
