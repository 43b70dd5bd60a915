"""Energy functions (Eq. 27 and 41 to 44), and Langevin sampling from them (Eq. 24)."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from vidspan.models.ops import masked_mean


@dataclass(frozen=True)
class SalienceEnergy:
    head: nn.Linear

    def __call__(self, clips: Tensor) -> Tensor:
        """Maps (batch, clips, dim) to (batch, clips)."""
        energy: Tensor = -self.head(clips)[..., 0]
        return energy

    @torch.no_grad()
    def sample(self, start: Tensor, steps: int, variance: float) -> Tensor:
        """Runs the Langevin chain as one Gaussian draw, which is exact for a constant gradient."""
        total = steps * variance
        return start + total / 2 * self.head.weight[0] + math.sqrt(total) * torch.randn_like(start)


@dataclass(frozen=True)
class CosineEnergy:
    direction: Tensor  # (batch, 1, dim)

    @classmethod
    def elementwise(cls, text: Tensor, is_token: Tensor) -> "CosineEnergy":
        """Eq. 41. The mean of the cosines is one product with the mean of the unit tokens."""
        return cls(masked_mean(normalize(text, dim=-1).mT, is_token[:, None])[:, None])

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
