"""Energy functions (Eq. 27 and 41 to 44), and Langevin sampling from them (Eq. 24)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from vidspan.models.network import mean_where


@dataclass(frozen=True)
class SalienceEnergy:
    head: nn.Linear

    def __call__(self, clips: Tensor) -> Tensor:
        """(batch, clips, width) gives (batch, clips)."""
        energy: Tensor = -self.head(clips)[..., 0]
        return energy

    @torch.no_grad()
    def sample(self, start: Tensor, steps: int, variance: float) -> Tensor:
        """The gradient is the same everywhere, so all the steps add up to one Gaussian draw."""
        total = steps * variance
        return start + total / 2 * self.head.weight[0] + math.sqrt(total) * torch.randn_like(start)


@dataclass(frozen=True)
class CosineEnergy:
    direction: Tensor  # (batch, 1, width)

    @classmethod
    def elementwise(cls, text: Tensor, is_token: Tensor) -> "CosineEnergy":
        """Eq. 41. The mean of the cosines is one product with the mean of the unit tokens."""
        return cls(mean_where(normalize(text, dim=-1).mT, is_token[:, None])[:, None])

    @classmethod
    def pooled(cls, text: Tensor, is_token: Tensor) -> "CosineEnergy":
        """Eq. 42 and 43."""
        strongest = text.masked_fill(~is_token[..., None], -math.inf).amax(dim=1, keepdim=True)
        return cls(normalize(strongest, dim=-1))

    def __call__(self, clips: Tensor) -> Tensor:
        return -(normalize(clips, dim=-1) * self.direction).sum(dim=-1)

    @torch.no_grad()
    def sample(self, start: Tensor, steps: int, variance: float) -> Tensor:
        point = start
        for _ in range(steps):
            length = point.norm(dim=-1, keepdim=True).clamp(min=1e-12)
            along = point @ self.direction.mT / length**2
            descent = (self.direction - along * point) / length  # minus the energy's gradient
            point = point + variance / 2 * descent + math.sqrt(variance) * torch.randn_like(point)
        return point
