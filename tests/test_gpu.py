"""What a GPU gives, against what the processor gives."""

import copy
import json
import warnings

import numpy as np
import pytest
import torch

from support.planted import NO_CHANCE, TINY, WIDTHS, random_batch, write_planted
from support.tiny_models import MEAN, PICTURE_SIZE, STD, save_tiny_model
from vidspan.core.features import unit_length
from vidspan.encoders.manifest import Manifest
from vidspan.encoders.torch_runtime import PictureRuntime
from vidspan.models.architectures import ARCHITECTURES
from vidspan.training.module import Training
from vidspan.training.recipe import load_recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
MODELS = pytest.mark.parametrize("name", TINY)


def step(model, loss, device, *, bf16=False):
    """The spans, the loss and the gradient."""
    model = copy.deepcopy(model).to(device)
    inputs, targets = (type(part)(*(t.to(device) for t in part)) for part in random_batch())
    with torch.autocast(device, torch.bfloat16, enabled=bf16):
        outputs = model(inputs)
        total = sum(loss(outputs, inputs, targets).values())
    gradient = torch.cat([g.flatten() for g in torch.autograd.grad(total, model.parameters())])
    return outputs.spans.cpu(), total.cpu(), gradient.cpu()


@MODELS
@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 2e-3), (True, 0.1)])
def test_a_step_at_the_papers_size(name, bf16, tolerance, monkeypatch):
    monkeypatch.setattr(torch, "randn_like", torch.zeros_like)  # Langevin's noise
    calm = [f"model.{key}=0" for key in NO_CHANCE[name]]
    recipe = load_recipe(f"{name}-charades", ["data.root=.", *calm])
    torch.manual_seed(0)
    model = ARCHITECTURES[name].network(WIDTHS, recipe.model)
    loss = ARCHITECTURES[name].loss(recipe.loss)
    pairs = zip(step(model, loss, "cuda", bf16=bf16), step(model, loss, "cpu"), strict=True)
    errors = [((ours - right).norm() / right.norm()).item() for ours, right in pairs]
    print(errors)
    assert max(errors) < tolerance


@pytest.mark.parametrize("kind", ["CLIP", "Siglip"])
def test_pictures(tmp_path, kind):
    save_tiny_model(tmp_path, kind)
    manifest = Manifest(PICTURE_SIZE, PICTURE_SIZE, False, MEAN, STD, 16, 0, False)
    shape = (5, PICTURE_SIZE, PICTURE_SIZE, 3)
    pictures = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    ours, right = (
        unit_length(PictureRuntime(tmp_path, manifest, device).encode(pictures))
        for device in ("cuda", "cpu")
    )
    assert ours == pytest.approx(right, abs=0.02)


def train(run, folder, name, *changes):
    recipe = write_planted(folder / "planted", train=400, test=100) / f"{name}.toml"
    on_gpu = ["train.accelerator=cuda", "train.precision=auto", "train.batch_size=16"]
    outcome = run("train", recipe, *on_gpu, *changes, "--out", folder / "run")
    assert outcome.status == 0, outcome.err
    return json.loads((folder / "run" / "metrics.json").read_text())["last"]["test"]["brief"]


@MODELS
@pytest.mark.parametrize("compiled", ["false", "true"])
def test_a_planted_task_is_learnt(run, tmp_path, name, compiled):
    changes = [f"model.{key}=0" for key in NO_CHANCE[name] if "dropout" in key]
    changes += ["model.width=32", "train.learning_rate=3e-3", "train.epochs=25"]
    changes += ["train.schedule=cosine", f"train.compile={compiled}"]
    assert train(run, tmp_path, name, *changes)["R1@0.5"] >= 85


@MODELS
def test_the_host_does_not_wait_inside_a_step(run, tmp_path, name, monkeypatch):
    def forbid(module, batch, index):
        torch.cuda.set_sync_debug_mode("error" if module.global_step else "default")

    def allow(*_):
        torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(Training, "on_train_batch_start", forbid)
    monkeypatch.setattr(Training, "on_train_batch_end", allow)
    try:
        with warnings.catch_warnings(action="ignore"):  # that this mode is a prototype
            assert train(run, tmp_path, name, "train.time_warp=0.2", "train.compile=false")
    finally:
        allow()
