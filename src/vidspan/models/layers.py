"""Building blocks that the models share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dropout(nn.Dropout):
    """Dropout that draws one random number for every four elements on a CPU.

    With PyTorch's, DemaFormer's forward and backward pass takes 13% to 29% longer, by machine.
    """

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.p and inputs.is_cpu):
            return super().forward(inputs)
        count = inputs.numel()
        draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        # Compared in place, as making and converting booleans is slower.
        is_kept = draws.view(torch.int16)[:count].ge_(round((self.p - 0.5) * 65535))
        scales = is_kept.view(inputs.shape).to(inputs.dtype).div_(1 - self.p)
        return inputs * scales if inputs.requires_grad else scales.mul_(inputs)


def feed_forward(inputs: int, hidden: int, outputs: int, activation: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), activation, nn.Linear(hidden, outputs))


class AddAndNorm(nn.Module):
    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        self.dropout, self.norm = Dropout(dropout), nn.LayerNorm(dim)

    def forward(self, inputs: Tensor, update: Tensor) -> Tensor:
        normalised: Tensor = self.norm(inputs + self.dropout(update))
        return normalised


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, dropout: Dropout) -> Tensor:
    """Attention over (batch, heads, length, dim). `mask`, (batch, length), is false at padding."""
    mask, rate = mask[:, None, None], dropout.p if dropout.training else 0.0
    if rate and queries.is_cpu:  # there is no fused kernel for this, and the fallback is slow
        logits = queries * queries.shape[-1] ** -0.5 @ keys.mT
        weights: Tensor = dropout(logits.masked_fill_(~mask, -torch.inf).softmax(dim=-1))
        return weights @ values
    return functional.scaled_dot_product_attention(queries, keys, values, mask, rate)


def split_heads(rows: Tensor, heads: int) -> Tensor:
    """Reshapes (batch, length, dim) to (batch, heads, length, dim / heads)."""
    return rows.reshape(*rows.shape[:2], heads, -1).transpose(1, 2)


def join_heads(rows: Tensor) -> Tensor:
    return rows.transpose(1, 2).flatten(2)


def check_heads(width: int, heads: int) -> None:
    if width % heads:
        raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")
