"""What must hold for every model, and for each of its ablations."""

import pytest
import torch

from support.planted import NO_CHANCE, TINY, WIDTHS, alone, random_batch
from vidspan.models.checkpoints.architectures import ARCHITECTURES
from vidspan.models.demaformer import matcher
from vidspan.training.recipe import ablations, load_recipe

VARIANTS = [
    pytest.param((name, changes), id=f"{name} {label}")
    for name in ARCHITECTURES
    for label, changes in ({"": []} | ablations(f"{name}-charades")).items()
] + [pytest.param(("demaformer", ["loss.salience_target=iou", "loss.iou=1"]), id="demaformer iou")]
VARIANTS += [
    pytest.param(
        ("demaformer", ["model.matcher=8", f"model.encoder_layers={n}"]), id=f"matcher {n}"
    )
    for n in (0, 1)
]


def build(name, changes, *, stochastic=True):
    tiny = TINY[name] | ({} if stochastic else NO_CHANCE[name])
    settings = [f"model.{key}={value}" for key, value in tiny.items()]
    recipe = load_recipe(f"{name}-charades", ["data.root=.", *settings, *changes])
    torch.manual_seed(0)
    return ARCHITECTURES[name].network(WIDTHS, recipe.model), ARCHITECTURES[name].loss(recipe.loss)


def train_one_step(model, loss):
    inputs, targets = random_batch()
    model.zero_grad()
    sum(loss(model(inputs), inputs, targets).values()).backward()
    torch.optim.SGD(model.parameters(), 0.1).step()


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_parameter_gets_a_gradient(variant):
    model, loss = build(*variant)
    for _ in range(2):  # layers that start at zero pass nothing back at first
        train_one_step(model, loss)
    idle = {name for name, p in model.named_parameters() if p.grad is None or not p.grad.any()}
    if "loss.span=0" in variant[1]:  # the head stays, as it predicts the saliency
        idle = {name for name in idle if not name.startswith("span_head")}
    assert not idle
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("variant", VARIANTS)
def test_padding_and_batch_mates_change_nothing(variant, monkeypatch):
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)  # Langevin's noise
    monkeypatch.setattr(matcher, "_DROPOUT", 0)
    model, loss = build(*variant, stochastic=False)
    train_one_step(model, loss)
    inputs, targets = random_batch()
    together, losses = model(inputs), []
    for index, clips in enumerate(inputs.video_lengths):
        one = alone(inputs, targets, index)
        single = model(one[0])
        count = single.spans.shape[1]
        for name, size in (("spans", count), ("scores", count), ("saliency", clips)):
            expected = getattr(together, name)[index, :size]
            torch.testing.assert_close(getattr(single, name)[0], expected, atol=1e-4, rtol=1e-4)
        assert together.scores[index, count:].isneginf().all()
        losses.append(sum(loss(single, *one).values()))
    torch.testing.assert_close(sum(loss(together, inputs, targets).values()), sum(losses) / 3)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_mixed_precision_keeps_times_and_losses_in_float32(name):
    (model, loss), (inputs, targets) = build(name, [], stochastic=False), random_batch()
    train_one_step(model, loss)
    with torch.autocast("cpu", torch.bfloat16):
        outputs = model(inputs)
        total = sum(loss(outputs, inputs, targets).values())
    total.backward()
    assert outputs.spans.dtype == total.dtype == torch.float32
    torch.testing.assert_close(outputs.spans, model(inputs).spans, atol=0.03, rtol=0)
    assert all(p.grad.isfinite().all() for p in model.parameters())
