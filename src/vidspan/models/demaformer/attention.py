"""The damped exponential moving average, and the attention block round it (Eq. 1 to 12)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.settings import DemaFormerSettings
from vidspan.models.layers import Dropout, join_heads, split_heads

_ACTIVATIONS = {"silu": nn.SiLU, "tanh": nn.Tanh, "relu": nn.ReLU, "gelu": nn.GELU}


def moving_average(inputs: Tensor, weight: Tensor, damping: Tensor | None) -> Tensor:
    """Eq. 2 for (batch, length, width), from the logits of alpha and delta. No damping is delta 1.

    The recurrence is a causal convolution with the kernel alpha (1 - alpha delta)^k, done by FFT.
    """
    length = inputs.shape[1]
    # 1 - ad = (1 - a) + a (1 - d). Summed as logarithms, it neither rounds to 0 nor overflows.
    log_decay = functional.logsigmoid(-weight)
    if damping is not None:
        undamped = functional.logsigmoid(weight) + functional.logsigmoid(-damping)
        log_decay = torch.logaddexp(log_decay, undamped)
    steps = torch.arange(length, device=inputs.device)
    kernel = weight.sigmoid()[:, None] * (log_decay[:, None] * steps).exp()  # (width, length)
    size = 1 << (2 * length - 2).bit_length()  # long enough not to wrap round
    # In the parameters' type, which stays float32 under mixed precision.
    signal = torch.fft.rfft(inputs.transpose(1, 2).to(kernel.dtype), size)
    averaged: Tensor = torch.fft.irfft(signal * torch.fft.rfft(kernel, size), size)
    return averaged[..., :length].transpose(1, 2)


class DampedEma(nn.Module):
    """Eq. 1 to 3. It looks only backwards, so padding at the end changes nothing before it."""

    def __init__(self, width: int, *, damped: bool) -> None:
        super().__init__()
        self.into, self.out_of = nn.Linear(width, width), nn.Linear(width, width)
        self.weight = nn.Parameter(0.2 * torch.randn(width))
        self.damping = nn.Parameter(0.2 * torch.randn(width)) if damped else None

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.out_of(moving_average(self.into(inputs), self.weight, self.damping))
        return outputs


class DemaAttention(nn.Module):
    """Eq. 4 to 12."""

    def __init__(self, settings: DemaFormerSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.dropout = Dropout(settings.dropout)
        self.ema: nn.Module = nn.Identity()
        if settings.ema != "off":
            self.ema = DampedEma(width, damped=settings.ema == "damped")
        self.activation = _ACTIVATIONS[settings.activation]()
        self.of_average = nn.Linear(width, 3 * width)  # those of Eq. 5, 10 and 11, as one product
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # a bias would cancel in the softmax
        self.value = nn.Linear(width, width)
        self.of_attended = nn.Linear(width, width)

    def forward(self, inputs: Tensor, is_real: Tensor) -> Tensor:
        """(batch, length, width), and (batch, length) that is false for padding."""
        local, gate, direct = self.of_average(self.ema(inputs)).chunk(3, dim=-1)
        local = self.activation(local)
        attended = functional.scaled_dot_product_attention(
            split_heads(self.query(inputs), self.heads),
            split_heads(self.key(inputs), self.heads),
            split_heads(self.value(local), self.heads),
            attn_mask=is_real[:, None, None],
        )
        update = self.activation(direct + self.of_attended(local * join_heads(attended)))
        mixed: Tensor = inputs + gate.sigmoid() * (self.dropout(update) - inputs)
        return mixed
