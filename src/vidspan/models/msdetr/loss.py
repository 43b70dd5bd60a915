"""The span, masked-word and boundary losses (Eq. 7, 8, 11 and 12)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.msdetr.model import MSDETROutputs
from vidspan.models.msdetr.settings import MSDETRLossSettings
from vidspan.models.network import Inputs, Targets
from vidspan.models.ops import masked_mean, sequence_mask, signed_iou


class MSDETRLoss(nn.Module):
    def __init__(self, settings: MSDETRLossSettings | None = None) -> None:
        super().__init__()
        self.settings = settings or MSDETRLossSettings()

    def forward(
        self, outputs: MSDETROutputs, inputs: Inputs, targets: Targets, epoch: int = 0
    ) -> dict[str, Tensor]:
        """Returns the weighted terms, whose sum is Eq. 12, averaged over queries and groups."""
        terms = self._boundaries(outputs, targets)
        terms["span"] = span_loss(outputs.span_logits, targets)
        logits, is_masked = outputs.word_logits, outputs.is_masked
        if logits is not None and is_masked is not None and inputs.words is not None:
            words = inputs.words[:, : logits.shape[1]]
            errors = functional.cross_entropy(logits.mT, words, reduction="none")
            terms["masked_word"] = masked_mean(errors, is_masked)
        return {name: getattr(self.settings, name) * term.mean() for name, term in terms.items()}

    def _boundaries(self, outputs: MSDETROutputs, targets: Targets) -> dict[str, Tensor]:
        """Eq. 11, summed over layers: (batch, groups)."""
        # Pairs have the shape (layers, batch, groups, templates, windows).
        spans, windows = outputs.layer_spans[..., None, :], targets.windows[:, None, None]
        is_window = sequence_mask(targets.window_counts, windows.shape[-2])[:, None, None]
        with torch.no_grad():
            overlap = signed_iou(spans, windows).masked_fill(~is_window, -torch.inf)
            is_match = match(overlap)
            best = overlap.amax(dim=-1)
            truncated = best.where(best >= self.settings.truncate_below, 0)
            target = truncated.masked_fill(is_match.any(dim=-1), 1)
            middles = outputs.layer_spans.mean(dim=-1).transpose(0, 1)
            counts = targets.is_labelled_at(middles).transpose(0, 1) | (target > 0)
        distance = (spans - windows).abs().mean(dim=-1)
        errors = focal_loss(outputs.layer_scores, target, alpha=0.25) * counts
        return {
            "iou": errors.mean(dim=-1).sum(dim=0),
            "l1": masked_mean(distance.flatten(-2), is_match.flatten(-2)).sum(dim=0),
        }


def span_loss(logits: Tensor, targets: Targets) -> Tensor:
    """Eq. 7, for each query. `logits` is (batch, positions)."""
    positions = torch.arange(logits.shape[1], device=logits.device)
    first, last = (targets.windows * (len(positions) - 1)).round()[..., None].unbind(2)
    is_window = sequence_mask(targets.window_counts, first.shape[1])[..., None]
    is_inside = (is_window & (first <= positions) & (positions <= last)).any(dim=1)
    counts = targets.is_labelled_at(((positions + 0.5) / len(positions)).expand_as(logits))
    return (focal_loss(logits, is_inside.to(logits.dtype), alpha=0.5) * counts).mean(dim=-1)


def focal_loss(logits: Tensor, target: Tensor, alpha: float) -> Tensor:
    """Elementwise focal loss (Lin et al.) with gamma 2. `target` may lie between 0 and 1."""
    p = logits.sigmoid()
    wrong = p * (1 - target) + (1 - p) * target
    entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (alpha * target + (1 - alpha) * (1 - target)) * wrong**2 * entropy


def match(overlap: Tensor) -> Tensor:
    """Pairs windows with templates, one to one, best overlap first: (..., templates, windows).

    With one window, this is the paper's rule: the template of the highest IoU.
    """
    is_match = torch.zeros_like(overlap, dtype=torch.bool)
    for _ in range(min(overlap.shape[-2:])):
        value, index = overlap.flatten(-2).max(dim=-1, keepdim=True)
        chosen = torch.zeros_like(is_match.flatten(-2)).scatter(-1, index, value.isfinite())
        chosen = chosen.view(overlap.shape)
        is_match |= chosen
        is_taken = chosen.any(dim=-1, keepdim=True) | chosen.any(dim=-2, keepdim=True)
        overlap = overlap.masked_fill(is_taken, -torch.inf)
    return is_match
