"""The matching loss and the energy-based loss (Eq. 28 to 31)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.energy import CosineEnergy, SalienceEnergy
from vidspan.models.demaformer.model import DemaFormerOutputs
from vidspan.models.demaformer.settings import DemaFormerLossSettings
from vidspan.models.network import UNLABELLED, Inputs, Targets
from vidspan.models.ops import gather_rows, masked_mean, midpoints, sequence_mask, signed_iou


class DemaFormerLoss(nn.Module):
    def __init__(self, settings: DemaFormerLossSettings | None = None) -> None:
        super().__init__()
        self.settings = settings or DemaFormerLossSettings()

    def forward(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets, epoch: int = 0
    ) -> dict[str, Tensor]:
        """Returns the weighted terms, whose sum is Eq. 31. Each is a mean over queries."""
        with torch.autocast(outputs.saliency.device.type, enabled=False):
            terms = self._matching(outputs, inputs, targets)
            if outputs.match is not None:
                # A cross-entropy over the clips, whose target is the clips' saliency.
                is_clip = sequence_mask(inputs.video_lengths, outputs.match.shape[1])
                weights = targets.saliency.where(is_clip, 0).clamp(min=0)
                terms["match"] = -(outputs.match * functional.normalize(weights, 1)).sum(dim=1)
            if self.settings.ebm:
                terms["ebm"] = self._energy_based(outputs, inputs, targets, epoch)
        return {name: getattr(self.settings, name) * term.mean() for name, term in terms.items()}

    def _matching(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets
    ) -> dict[str, Tensor]:
        """Eq. 30, term by term, for each query."""
        lengths, clips = inputs.video_lengths, outputs.saliency.shape[1]
        is_clip, times = sequence_mask(lengths, clips), midpoints(lengths, clips)
        windows, is_assigned = assign_windows(times, is_clip, targets)
        as_printed = self.settings.matching == "printed"
        if as_printed:
            salience = masked_mean(-outputs.saliency, is_clip & (targets.saliency > 0))
        else:
            target = targets.saliency.clamp(min=0)
            if self.settings.salience_target == "iou":
                has_window = targets.window_counts[:, None] > 0
                target = _best_iou(outputs.spans.detach(), targets).where(has_window, target)
            errors = functional.binary_cross_entropy_with_logits(
                outputs.saliency, target, reduction="none"
            )
            salience = masked_mean(errors * (targets.saliency != UNLABELLED), is_clip)
        if outputs.centres is None or outputs.widths is None:
            return {"salience": salience}

        centres, widths = windows.mean(dim=-1), windows[..., 1] - windows[..., 0]
        residuals = {"centre": centres - outputs.centres, "width": widths - outputs.widths}
        if outputs.offsets is not None and as_printed:
            residuals["offset"] = (centres - times) - (outputs.offsets - outputs.centres)
        elif outputs.offsets is not None:
            residuals["offset"] = centres - (outputs.centres + outputs.offsets)
        if self.settings.iou:
            residuals["iou"] = 1 - signed_iou(outputs.spans.clamp(0, 1), windows)
        terms = {name: masked_mean(r.abs(), is_assigned) for name, r in residuals.items()}
        return {"salience": salience} | terms

    def _energy_based(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets, epoch: int
    ) -> Tensor:
        """Eq. 28 and 29, for each query. It is 0 for a query without a positive clip."""
        settings = self.settings
        is_clip = sequence_mask(inputs.video_lengths, outputs.saliency.shape[1])
        is_positive = is_clip & (targets.saliency >= settings.positive_from)
        energy, clips = self._energy(outputs, inputs)
        positive = energy(clips)
        negative = energy(energy.sample(clips, settings.langevin_steps, settings.langevin_variance))
        weight = max(1 / (1 + epoch / 2), settings.least_negative_weight)
        penalty = settings.energy_penalty
        lowered = masked_mean(positive + penalty * positive**2, is_positive)
        raised = masked_mean(-weight * negative + penalty * negative**2, is_clip)
        return (lowered + raised) * is_positive.any(dim=1)

    def _energy(
        self, outputs: DemaFormerOutputs, inputs: Inputs
    ) -> tuple[SalienceEnergy | CosineEnergy, Tensor]:
        """The energy function, and the representations on which it is defined."""
        if self.settings.energy == "salience":
            return SalienceEnergy(outputs.salience_head), outputs.representations
        dtype = outputs.representations.dtype
        is_pooled = self.settings.energy == "pooled-cosine"
        make = CosineEnergy.pooled if is_pooled else CosineEnergy.elementwise
        is_token = sequence_mask(inputs.text_lengths, inputs.text.shape[1])
        return make(outputs.encode_text().to(dtype), is_token), outputs.encoded_video.to(dtype)


def _best_iou(spans: Tensor, targets: Targets) -> Tensor:
    """(batch, clips): the best IoU of each span, clipped to the video, with a true window."""
    overlap = signed_iou(spans.clamp(0, 1)[:, :, None], targets.windows[:, None])
    is_window = sequence_mask(targets.window_counts, overlap.shape[-1])[:, None]
    return overlap.where(is_window, 0).amax(dim=-1).clamp(min=0)


def assign_windows(times: Tensor, is_clip: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """Each clip's true window, (batch, clips, 2), and whether it has one, (batch, clips).

    A clip takes the shortest window that contains its midpoint. A window too short to contain any
    midpoint gets the nearest clip.
    """
    starts, ends = targets.windows[:, None].unbind(-1)  # (batch, 1, windows)
    times = times.masked_fill(~is_clip, torch.inf)[..., None]
    distance = (times - (starts + ends) / 2).abs()
    contains = ((starts <= times) & (times <= ends)) | (distance == distance.amin(1, keepdim=True))
    contains &= sequence_mask(targets.window_counts, starts.shape[-1])[:, None]
    shortest = torch.where(contains, ends - starts, torch.inf).argmin(dim=-1)
    return gather_rows(targets.windows, shortest), contains.any(dim=-1)
