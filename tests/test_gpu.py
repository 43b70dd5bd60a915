"""Results on a GPU, compared with those on the CPU."""

import copy
import json
import warnings

import numpy as np
import pytest
import torch

from support.planted import NO_CHANCE, TINY, WIDTHS, random_batch, write_planted
from support.tiny_models import IMAGE_SIZE, MEAN, STD, save_tiny_model
from vidspan.core.features import l2_normalise
from vidspan.encoders.runtime.manifest import Manifest
from vidspan.encoders.vision_text.torch_runtime import ImageRuntime
from vidspan.models.checkpoints.architectures import ARCHITECTURES
from vidspan.training.loop.module import TrainingModule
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
    deterministic = [f"model.{key}=0" for key in NO_CHANCE[name]]
    recipe = load_recipe(f"{name}-charades", ["data.root=.", *deterministic])
    torch.manual_seed(0)
    model = ARCHITECTURES[name].network(WIDTHS, recipe.model)
    loss = ARCHITECTURES[name].loss(recipe.loss)
    pairs = zip(step(model, loss, "cuda", bf16=bf16), step(model, loss, "cpu"), strict=True)
    errors = [((ours - expected).norm() / expected.norm()).item() for ours, expected in pairs]
    print(errors)
    assert max(errors) < tolerance


@pytest.mark.parametrize("kind", ["CLIP", "Siglip"])
def test_image_embeddings(tmp_path, kind):
    save_tiny_model(tmp_path, kind)
    manifest = Manifest(IMAGE_SIZE, IMAGE_SIZE, False, MEAN, STD, 16, 0, False)
    shape = (5, IMAGE_SIZE, IMAGE_SIZE, 3)
    images = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    ours, expected = (
        l2_normalise(ImageRuntime(tmp_path, manifest, device).encode(images))
        for device in ("cuda", "cpu")
    )
    assert ours == pytest.approx(expected, abs=0.02)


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

    monkeypatch.setattr(TrainingModule, "on_train_batch_start", forbid)
    monkeypatch.setattr(TrainingModule, "on_train_batch_end", allow)
    try:
        with warnings.catch_warnings(action="ignore"):  # that this mode is a prototype
            assert train(run, tmp_path, name, "train.time_warp=0.2", "train.compile=false")
    finally:
        allow()
