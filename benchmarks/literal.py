"""DemaFormer's equations exactly as they are printed, slow loops and all.

The tests hold the fast forms to these, and `training_step.py` times the two side by side.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from vidspan.models.demaformer.attention import DampedEma, DemaAttention
from vidspan.nn import DemaFormer, DemaFormerLoss

Energy = Callable[[Tensor], Tensor]


def recurrence(inputs: Tensor, alpha: Tensor, delta: Tensor | float) -> Tensor:
    """Eq. 2."""
    state, states = torch.zeros_like(inputs[:, 0]), []
    for step in inputs.unbind(1):
        state = alpha * step + (1 - alpha * delta) * state
        states.append(state)
    return torch.stack(states, dim=1)


def langevin(energy: Energy, start: Tensor, steps: int, variance: float) -> Tensor:
    """Eq. 24 and 25."""
    point = start.detach()
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(energy(point.requires_grad_()).sum(), point)
        noise = math.sqrt(variance) * torch.randn_like(point)
        point = (point - variance / 2 * gradient + noise).detach()
    return point


class LiteralAttention(nn.Module):
    """Eq. 1 to 12, with the weights of a fast block."""

    def __init__(self, block: DemaAttention) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor, is_real: Tensor) -> Tensor:
        block, ema, averaged = self.block, self.block.ema, x
        if isinstance(ema, DampedEma):
            delta = 1.0 if ema.damping is None else ema.damping.sigmoid()
            averaged = ema.out_of(recurrence(ema.into(x), ema.weight.sigmoid(), delta))
        layers = zip(block.of_average.weight.chunk(3), block.of_average.bias.chunk(3), strict=True)
        for_z, for_gate, for_p = (averaged @ weight.T + bias for weight, bias in layers)
        z = block.activation(for_z)
        heads = []
        projected = (block.query(x), block.key(x), block.value(z))
        for q, k, v in zip(*(part.chunk(block.heads, -1) for part in projected), strict=True):
            logits = (q @ k.mT / math.sqrt(k.shape[-1])).masked_fill(~is_real[:, None], -math.inf)
            heads.append(logits.softmax(dim=-1) @ v)
        gate = for_gate.sigmoid()
        p = block.activation(for_p + block.of_attended(z * torch.cat(heads, dim=-1)))
        return gate * block.dropout(p) + (1 - gate) * x


def transcribed(model: DemaFormer) -> DemaFormer:
    literal = copy.deepcopy(model)
    for layer in (*literal.encoder, *literal.decoder):
        layer.attention = LiteralAttention(layer.attention).train(model.training)
    return literal


class _SampledByLoop:
    def __init__(self, energy: Energy) -> None:
        self._energy = energy

    def __call__(self, clips: Tensor) -> Tensor:
        return self._energy(clips)

    def sample(self, start: Tensor, steps: int, variance: float) -> Tensor:
        return langevin(self._energy, start, steps, variance)


class LiteralLoss(DemaFormerLoss):
    def _energy(self, *given: object) -> tuple[_SampledByLoop, Tensor]:
        energy, clips = super()._energy(*given)
        return _SampledByLoop(energy), clips
