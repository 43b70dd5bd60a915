"""The matching loss and the energy-based loss (Eq. 28 to 31)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from vidspan.models.demaformer.energy import CosineEnergy, SalienceEnergy
from vidspan.models.demaformer.model import DemaFormerOutputs
from vidspan.models.demaformer.settings import DemaFormerLossSettings
from vidspan.models.network import (
    Inputs,
    Targets,
    mean_where,
    midpoints,
    rows_at,
    signed_iou,
    within,
)


class DemaFormerLoss(nn.Module):
    def __init__(self, settings: DemaFormerLossSettings | None = None) -> None:
        super().__init__()
        self.settings = settings or DemaFormerLossSettings()

    def forward(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets, epoch: int = 0
    ) -> dict[str, Tensor]:
        """The weighted terms, whose sum is Eq. 31. Each is a mean over queries."""
        with torch.autocast(outputs.saliency.device.type, enabled=False):
            terms = self._matching(outputs, inputs, targets)
            if self.settings.ebm:
                terms["ebm"] = self._energy_based(outputs, inputs, targets, epoch)
        return {name: getattr(self.settings, name) * term.mean() for name, term in terms.items()}

    def _matching(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets
    ) -> dict[str, Tensor]:
        """Eq. 30, term by term, for each query."""
        lengths, clips = inputs.video_lengths, outputs.saliency.shape[1]
        is_clip, times = within(lengths, clips), midpoints(lengths, clips)
        windows, is_assigned = assign_windows(times, is_clip, targets)
        as_printed = self.settings.matching == "printed"
        if as_printed:
            salience = mean_where(-outputs.saliency, is_clip & (targets.saliency > 0))
        else:
            wanted = targets.saliency
            if self.settings.salience_target == "iou":
                has_window = targets.window_counts[:, None] > 0
                wanted = _best_iou(outputs.spans.detach(), targets).where(has_window, wanted)
            errors = functional.binary_cross_entropy_with_logits(
                outputs.saliency, wanted, reduction="none"
            )
            salience = mean_where(errors, is_clip)
        if outputs.centres is None or outputs.widths is None:
            return {"salience": salience}

        centres, widths = windows.mean(dim=-1), windows[..., 1] - windows[..., 0]
        misses = {"centre": centres - outputs.centres, "width": widths - outputs.widths}
        if outputs.offsets is not None and as_printed:
            misses["offset"] = (centres - times) - (outputs.offsets - outputs.centres)
        elif outputs.offsets is not None:
            misses["offset"] = centres - (outputs.centres + outputs.offsets)
        if self.settings.iou:
            misses["iou"] = 1 - signed_iou(outputs.spans.clamp(0, 1), windows)
        distances = {name: mean_where(miss.abs(), is_assigned) for name, miss in misses.items()}
        return {"salience": salience} | distances

    def _energy_based(
        self, outputs: DemaFormerOutputs, inputs: Inputs, targets: Targets, epoch: int
    ) -> Tensor:
        """Eq. 28 and 29, for each query. One without a positive has nothing to contrast."""
        settings = self.settings
        is_clip = within(inputs.video_lengths, outputs.saliency.shape[1])
        is_positive = is_clip & (targets.saliency >= settings.positive_from)
        energy, clips = self._energy(outputs, inputs)
        positive = energy(clips)
        negative = energy(energy.sample(clips, settings.langevin_steps, settings.langevin_variance))
        weight = max(1 / (1 + epoch / 2), settings.least_negative_weight)
        penalty = settings.energy_penalty
        lowered = mean_where(positive + penalty * positive**2, is_positive)
        raised = mean_where(-weight * negative + penalty * negative**2, is_clip)
        return (lowered + raised) * is_positive.any(dim=1)

    def _energy(
        self, outputs: DemaFormerOutputs, inputs: Inputs
    ) -> tuple[SalienceEnergy | CosineEnergy, Tensor]:
        """The energy function, and the representations on which it is defined."""
        if self.settings.energy == "salience":
            return SalienceEnergy(outputs.salience_head), outputs.representations
        precise = outputs.representations.dtype
        is_pooled = self.settings.energy == "pooled-cosine"
        make = CosineEnergy.pooled if is_pooled else CosineEnergy.elementwise
        is_token = within(inputs.text_lengths, inputs.text.shape[1])
        return make(outputs.encode_text().to(precise), is_token), outputs.encoded_video.to(precise)


def _best_iou(spans: Tensor, targets: Targets) -> Tensor:
    """(batch, clips): of each moment, cut to the video, with the true window that fits it best."""
    overlap = signed_iou(spans.clamp(0, 1)[:, :, None], targets.windows[:, None])
    is_window = within(targets.window_counts, overlap.shape[-1])[:, None]
    return overlap.where(is_window, 0).amax(dim=-1).clamp(min=0)


def assign_windows(times: Tensor, is_clip: Tensor, targets: Targets) -> tuple[Tensor, Tensor]:
    """Each clip's true window, (batch, clips, 2), and whether it has one, (batch, clips).

    A clip takes the shortest window that holds its midpoint. A window too short to hold any
    midpoint is held to contain the nearest.
    """
    starts, ends = targets.windows[:, None].unbind(-1)  # (batch, 1, windows)
    times = times.masked_fill(~is_clip, torch.inf)[..., None]
    distance = (times - (starts + ends) / 2).abs()
    holds = ((starts <= times) & (times <= ends)) | (distance == distance.amin(1, keepdim=True))
    holds &= within(targets.window_counts, starts.shape[-1])[:, None]
    shortest = torch.where(holds, ends - starts, torch.inf).argmin(dim=-1)
    return rows_at(targets.windows, shortest), holds.any(dim=-1)
