"""The models as their equations are printed, slow loops and all, with PyTorch's own dropout.

The tests compare the fast forms with these, and `speed/training_step.py` times both.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from vidspan.models.demaformer.attention import DampedEma, DemaAttention
from vidspan.models.demaformer.model import Layer
from vidspan.models.layers import Dropout, join_heads, split_heads
from vidspan.models.msdetr.decoder import Decoder
from vidspan.models.msdetr.encoder import CrossModalAttention
from vidspan.models.msdetr.highlight import Highlight
from vidspan.models.msdetr.resampling import roi_align
from vidspan.nn import DemaFormerLoss

Energy = Callable[[Tensor], Tensor]


def recurrence(inputs: Tensor, alpha: Tensor, delta: Tensor | float) -> Tensor:
    """DemaFormer's Eq. 2."""
    state, states = torch.zeros_like(inputs[:, 0]), []
    for step in inputs.unbind(1):
        state = alpha * step + (1 - alpha * delta) * state
        states.append(state)
    return torch.stack(states, dim=1)


def langevin(energy: Energy, start: Tensor, steps: int, variance: float) -> Tensor:
    """DemaFormer's Eq. 24 and 25."""
    point = start.detach()
    for _ in range(steps):
        (gradient,) = torch.autograd.grad(energy(point.requires_grad_()).sum(), point)
        noise = math.sqrt(variance) * torch.randn_like(point)
        point = (point - variance / 2 * gradient + noise).detach()
    return point


class LiteralAttention(nn.Module):
    """DemaFormer's Eq. 1 to 12, with the weights of a fast block."""

    def __init__(self, block: DemaAttention) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor, mask: Tensor, _: None = None) -> Tensor:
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
            logits = (q @ k.mT / math.sqrt(k.shape[-1])).masked_fill(~mask[:, None], -math.inf)
            heads.append(logits.softmax(dim=-1) @ v)
        gate = for_gate.sigmoid()
        p = block.activation(for_p + block.of_attended(z * torch.cat(heads, dim=-1)))
        return gate * block.dropout(p) + (1 - gate) * x


class WholeLayer(nn.Module):
    """DemaFormer's Eq. 15 and 16, for every row, whether or not it is wanted."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, mask: Tensor, count: int | None = None) -> Tensor:
        return self.layer(x, mask)[:, :count]


class LiteralCrossModal(nn.Module):
    """MS-DETR's Eq. 1 to 4, with the weights of a fast block."""

    def __init__(self, block: CrossModalAttention) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor, video: Tensor, text: Tensor, is_token: Tensor) -> Tensor:
        block = self.block
        projected = (block.queries(x), block.of_video(video), block.of_text(text))
        for_video, for_text, video_keys, video_values, text_keys, text_values = (
            split_heads(half, block.heads) for both in projected for half in both.chunk(2, -1)
        )
        to_text = (for_text @ text_keys.mT).masked_fill(~is_token[:, None, None], -math.inf)
        logits = torch.cat([for_video @ video_keys.mT, to_text], dim=-1)
        weights = (logits / math.sqrt(video_keys.shape[-1])).softmax(dim=-1)
        values = torch.cat([video_values, text_values], dim=2)
        return block.out(join_heads(block.dropout(weights) @ values))


class DenseHighlight(nn.Module):
    """MS-DETR's anchor highlight, with RoIAlign as a product with a whole matrix of weights."""

    def __init__(self, block: Highlight) -> None:
        super().__init__()
        self.block = block

    def forward(self, spans: Tensor, scales: list[Tensor]) -> Tensor:
        first, activation, second = self.block
        hidden = first.bias
        for scale, matrix in zip(scales, first.weight.chunk(len(scales), 1), strict=True):
            hidden = hidden + roi_align(scale, spans, self.block.bins).flatten(2) @ matrix.T
        return second(activation(hidden))


class GroupByGroup(nn.Module):
    """MS-DETR's decoder, run once for each group of templates."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder
        for module in decoder.modules():
            if isinstance(module, nn.MultiheadAttention):  # asked for its matrix, it forms it
                module.register_forward_pre_hook(lambda _, given, __: (given, {}), with_kwargs=True)

    def forward(self, scales: list[Tensor]) -> tuple[Tensor, ...]:
        groups = [
            torch.func.functional_call(self.decoder, {"templates": group}, (scales,))
            for group in self.decoder.templates.split(1)
        ]
        return tuple(torch.cat(parts, dim=2) for parts in zip(*groups, strict=True))


_LITERAL_FORMS = {
    Dropout: lambda fast: nn.Dropout(fast.p),
    DemaAttention: LiteralAttention,
    Layer: WholeLayer,
    CrossModalAttention: LiteralCrossModal,
    Highlight: DenseHighlight,
    Decoder: GroupByGroup,
}


def transcribed(model: nn.Module) -> nn.Module:
    literal = copy.deepcopy(model)
    for name, module in reversed(list(literal.named_modules())):  # the innermost first
        if form := _LITERAL_FORMS.get(type(module)):
            literal.set_submodule(name, form(module))
    return literal.train(model.training)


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
