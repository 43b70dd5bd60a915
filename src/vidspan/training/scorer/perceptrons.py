"""Trains a perceptron on lists of spans."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from vidspan.core.spans import Floats
from vidspan.models.auto.perceptron import Evidence, Perceptron, Scaling
from vidspan.training.settings import ScorerSettings

_LEARNING_RATE = 8e-3
_RANGE = (0.002, 0.998)  # quantiles, beyond which evidence counts no more
PADDING = -30.0  # the logit of a span that is not there. Its target is 0, so it costs nothing.


Loss = Callable[[Tensor, Tensor], Tensor]  # from logits and targets, (lessons, spans) each


class Lesson(NamedTuple):
    """Some spans for one query."""

    evidence: Evidence  # NaN where a span lacks it
    targets: Floats  # (spans,)
    loss: Loss
    weight: float = 1.0


class Regimen(NamedTuple):
    batch: int  # lessons
    dropout: float  # of the evidence
    weight_decay: float
    direct: tuple[str, ...] = ()  # evidence that also gets a weight which neither of those weakens


def fit_perceptron(
    lessons: Sequence[Lesson],
    regimen: Regimen,
    settings: ScorerSettings,
    without: Sequence[str],
) -> Perceptron:
    """Returns the mean of several perceptrons as one wide one. `without` has groups or names."""
    scaling = _fit_scaling(lessons, without)
    inputs = [torch.from_numpy(scaling(lesson.evidence)) for lesson in lessons]
    is_direct = torch.tensor([name in regimen.direct for name in scaling.names])
    with torch.random.fork_rng([]):
        torch.manual_seed(settings.seed)
        members = [
            _train(inputs, is_direct, lessons, regimen, settings) for _ in range(settings.members)
        ]
    hidden, outputs, direct = zip(*members, strict=True)
    output = np.append([layer[:-1] for layer in outputs], sum(layer[-1] for layer in outputs))
    return Perceptron(
        scaling=scaling,
        hidden=np.hstack(hidden),
        output=output / len(members),
        direct=np.mean(direct, axis=0),
    )


def _fit_scaling(lessons: Sequence[Lesson], without: Sequence[str]) -> Scaling:
    every = dict.fromkeys(name for lesson in lessons for name in lesson.evidence)
    names = tuple(name for name in every if {name, name.partition(".")[0]}.isdisjoint(without))
    columns = []
    for name in names:
        values = np.concatenate([each.evidence[name] for each in lessons if name in each.evidence])
        values = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
        lowest, highest = np.quantile(values, _RANGE)
        values = values.clip(lowest, highest)
        # A constant says only that it is there, and must differ from the 0 of what is missing.
        mean, deviation = (values.mean(), values.std()) if lowest < highest else (lowest - 1, 1)
        columns.append([lowest, highest, mean, deviation])
    return Scaling(names, np.array(columns).T)


def _train(
    inputs: Sequence[Tensor],
    is_direct: Tensor,
    lessons: Sequence[Lesson],
    regimen: Regimen,
    settings: ScorerSettings,
) -> tuple[Floats, Floats, Floats]:
    """Returns both layers' weights, with their offsets last, and the direct ones."""
    hidden, output = nn.Linear(inputs[0].shape[1], settings.units), nn.Linear(settings.units, 1)
    network = nn.Sequential(nn.Dropout(regimen.dropout), hidden, nn.ReLU(), output)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=regimen.weight_decay)
    direct = nn.Parameter(torch.zeros(len(is_direct)))
    optimiser.add_param_group({"params": [direct], "weight_decay": 0.0})
    orders = (torch.randperm(len(lessons)) for _ in range(settings.epochs))
    batches = [batch for order in orders for batch in torch.split(order, regimen.batch)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, len(batches))
    targets = [torch.tensor(lesson.targets).float() for lesson in lessons]
    weights = {  # of each lesson in each loss
        loss: torch.tensor([lesson.weight * (lesson.loss is loss) for lesson in lessons])
        for loss in dict.fromkeys(lesson.loss for lesson in lessons)
    }
    for batch in map(Tensor.tolist, batches):
        padded = pad_sequence([targets[n] for n in batch], batch_first=True, padding_value=-1)
        spans = torch.cat([inputs[n] for n in batch])
        flat = network(spans)[:, 0] + spans @ (direct * is_direct)
        logits = torch.full(padded.shape, PADDING).masked_scatter(padded >= 0, flat)
        losses = [loss(logits, padded.clamp(min=0)) @ own[batch] for loss, own in weights.items()]
        optimiser.zero_grad()
        (torch.stack(losses).sum() / len(batch)).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    first, second = (torch.vstack([one.weight.T, one.bias]) for one in (hidden, output))
    return first.detach().numpy(), second.detach().numpy()[:, 0], direct.detach().numpy()
