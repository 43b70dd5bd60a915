"""Fits a scorer's perceptron to trials."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from vidspan.core.spans import Floats
from vidspan.metrics.search_metrics import RIGHT_IOU
from vidspan.models.auto.scorer import Scaling, Scorer
from vidspan.training.scorer.trials import Trial
from vidspan.training.settings import ScorerSettings

_GRADES = (RIGHT_IOU, RIGHT_IOU, 0.5, 0.7, 0.9)  # being right counts twice
_BATCH = 32  # queries
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 8e-3, 0.05, 0.15
_RANGE = (0.002, 0.998)  # quantiles, beyond which evidence counts no more
_PADDING = -30.0  # the logit of a proposal that is not there
_PRESENCE_ODDS = 1.0  # by which some proposal is likelier to be right than the best one
_SPAN_WEIGHT, _PRESENCE_WEIGHT = 3.0, 2.0  # of those losses, against that of the order


Weighted = tuple[Trial, float]


def fit_scorer(weighted: Sequence[Weighted], settings: ScorerSettings) -> Scorer:
    """Returns the mean of several perceptrons as one wide one, without a calibration."""
    trials, weights = zip(*weighted, strict=True)
    scaling = _fit_scaling(trials, settings.without)
    inputs = [torch.from_numpy(scaling(trial.evidence)) for trial in trials]
    with torch.random.fork_rng([]):
        torch.manual_seed(settings.seed)
        members = [_train(inputs, trials, weights, settings) for _ in range(settings.members)]
    hidden, outputs = zip(*members, strict=True)
    output = np.append([layer[:-1] for layer in outputs], sum(layer[-1] for layer in outputs))
    return Scorer(
        scaling=scaling,
        hidden=np.hstack(hidden),
        output=output / len(members),
        calibration=np.array([1.0, 0.0, 0.0]),
        threshold=0.0,
    )


def _fit_scaling(trials: Sequence[Trial], without: Sequence[str]) -> Scaling:
    every = dict.fromkeys(name for trial in trials for name in trial.evidence)
    names = tuple(name for name in every if name.partition(".")[0] not in without)
    columns = []
    for name in names:
        values = np.concatenate([t.evidence[name] for t in trials if name in t.evidence])
        lowest, highest = np.quantile(values, _RANGE)
        values = values.clip(lowest, highest)
        # A constant says only that it is there, and must differ from the 0 of what is missing.
        mean, deviation = (values.mean(), values.std()) if lowest < highest else (lowest - 1, 1)
        columns.append([lowest, highest, mean, deviation])
    return Scaling(names, np.array(columns).T)


def _train(
    inputs: Sequence[torch.Tensor],
    trials: Sequence[Trial],
    weights: Sequence[float],
    settings: ScorerSettings,
) -> tuple[Floats, Floats]:
    """Returns both layers' weights, with their offsets last."""
    hidden, output = nn.Linear(inputs[0].shape[1], settings.units), nn.Linear(settings.units, 1)
    network = nn.Sequential(nn.Dropout(_DROPOUT), hidden, nn.ReLU(), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY)
    orders = (torch.randperm(len(trials)) for _ in range(settings.epochs))
    batches = [batch for order in orders for batch in torch.split(order, _BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches))
    targets = [torch.tensor(np.column_stack([t.ious, _quality(t.ious)])).float() for t in trials]
    for batch in map(torch.Tensor.tolist, batches):
        padded = pad_sequence([targets[n] for n in batch], batch_first=True, padding_value=-1)
        is_real = padded[..., 0] >= 0
        flat = network(torch.cat([inputs[n] for n in batch]))[:, 0]
        logits = torch.full(is_real.shape, _PADDING).masked_scatter(is_real, flat)
        losses = _losses(logits, is_real, *padded.clamp(min=0).unbind(dim=2))
        optimiser.zero_grad()
        (losses @ torch.tensor([weights[n] for n in batch]) / len(batch)).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    first, second = (torch.vstack([one.weight.T, one.bias]) for one in (hidden, output))
    return first.detach().numpy(), second.detach().numpy()[:, 0]


def _quality(ious: Floats) -> Floats:
    """From 0 for a wrong moment to 1 for one with the true ends."""
    return np.searchsorted(_GRADES, ious, side="right") / len(_GRADES)


def _losses(
    logits: torch.Tensor, is_real: torch.Tensor, ious: torch.Tensor, qualities: torch.Tensor
) -> torch.Tensor:
    """Each query's loss. All arguments are (queries, proposals)."""
    each = binary_cross_entropy_with_logits(logits, qualities, reduction="none")
    of_spans = (each * is_real).sum(dim=1) / is_real.sum(dim=1)

    # Among one video's proposals, those nearest to a true moment should come first.
    wanted = (ious >= RIGHT_IOU) * ious**3
    total = wanted.sum(dim=1)
    of_order = -(wanted * logits.log_softmax(dim=1)).sum(dim=1) / total.clamp(min=1e-9)

    # The best should tell whether any is right. Their sum would dilute a thing that recurs.
    of_presence = binary_cross_entropy_with_logits(
        logits.amax(dim=1) + _PRESENCE_ODDS, (total > 0).float(), reduction="none"
    )
    return _SPAN_WEIGHT * of_spans + of_order + _PRESENCE_WEIGHT * of_presence
