"""What makes training faster must not change what it computes."""

from contextlib import nullcontext

import pytest
import torch

from benchmarks.common.literal import transcribed
from support.planted import NO_CHANCE, TINY, WIDTHS, random_batch
from vidspan.core.progress import SILENT
from vidspan.models.checkpoints.architectures import ARCHITECTURES
from vidspan.training.augment.time_warp import warp_time
from vidspan.training.data import benchmark as data
from vidspan.training.loop import compiled
from vidspan.training.loop import fit as fitting
from vidspan.training.recipe import load_recipe


def build(name):
    changes = [f"model.{key}={value}" for key, value in (TINY[name] | NO_CHANCE[name]).items()]
    changes += ["loss.ebm=0"] * (name == "demaformer")
    recipe = load_recipe(f"{name}-charades", ["data.root=.", *changes])
    torch.manual_seed(0)
    return ARCHITECTURES[name].network(WIDTHS, recipe.model), ARCHITECTURES[name].loss(recipe.loss)


@pytest.mark.parametrize("name", TINY)
def test_the_literal_form_that_is_timed_computes_the_same(name):
    (model, loss), batch = build(name), random_batch()
    fast, literal = (loss(form(batch[0]), *batch) for form in (model, transcribed(model)))
    torch.testing.assert_close(fast, literal)


@pytest.mark.parametrize("name", TINY)
def test_one_graph_serves_every_batch_that_fits(name, monkeypatch):
    monkeypatch.setattr(compiled, "_WARM_UP_STEPS", 1)
    (model, loss), graphs, calls = build(name), [], []

    def backend(graph, _):
        graphs.append(graph)
        return lambda *given: calls.append(1) or graph(*given)

    replayed = compiled.Compiled(model, backend=backend, fullgraph=True)
    for lengths in [(11, 6, 40), (9, 3, 5), (40, 2, 2), (41, 2, 2), (4, 4)]:
        batch = random_batch(lengths, (2, 5 if lengths[0] > 9 else 3, 1)[: len(lengths)])
        torch.testing.assert_close(loss(*replayed(*batch)), loss(model(batch[0]), *batch))
    assert (len(graphs), len(calls)) == (1, 2)


@pytest.mark.parametrize("name", TINY)
def test_a_step_reads_no_value_and_makes_no_tensor_on_the_host(name, monkeypatch):
    """Tensors without data refuse to be read, or to meet the host's. A GPU would wait instead."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    recipe = load_recipe(f"{name}-charades", ["data.root=.", "model.size=small"])
    model = ARCHITECTURES[name].network(WIDTHS, recipe.model).to("meta")
    inputs, targets = (type(part)(*(t.to("meta") for t in part)) for part in random_batch())
    inputs, targets = warp_time(inputs, targets, torch.ones(3, device="meta"))
    sum(ARCHITECTURES[name].loss(recipe.loss)(model(inputs), inputs, targets).values()).backward()
    assert all(weights.grad.is_meta for weights in model.parameters())


@pytest.mark.parametrize(
    ("size", "has_bf16", "precision"),
    [("paper", True, "bf16-mixed"), ("paper", False, "32-true"), ("small", True, "32-true")],
)
def test_the_papers_sizes_use_bf16_where_there_is_any(size, has_bf16, precision, monkeypatch):
    monkeypatch.setattr(fitting, "has_bf16", lambda device: has_bf16)
    for name in TINY:
        recipe = load_recipe(f"{name}-charades", ["data.root=.", f"model.size={size}"])
        assert fitting._precision(recipe.train) == precision


def test_features_that_do_not_fit_in_memory_are_read_again(planted, monkeypatch):
    def first_batch(memory):
        monkeypatch.setattr(data, "usable_memory", lambda: memory)
        loaded = data.load_benchmark(load_recipe(str(planted / "msdetr.toml"), []).data, SILENT, 1)
        examples = loaded.splits["train"]
        is_kept = loaded.features.video(examples[0]) is loaded.features.video(examples[0])
        return data.LayoutBatcher(loaded.features, examples)(examples), is_kept

    (roomy, is_kept), (cramped, is_kept_anyway) = first_batch(2**30), first_batch(0)
    torch.testing.assert_close(roomy, cramped)
    assert (is_kept, is_kept_anyway) == (True, False)
