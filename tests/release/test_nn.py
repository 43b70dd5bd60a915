"""Programs that use `vidspan.nn`."""

import dataclasses

import pytest
import torch

from vidspan import nn

DEFAULTS = {
    "DemaFormerSettings": {
        "width": 256,
        "heads": 8,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "dropout": 0.1,
        "video_dropout": 0.5,
        "text_dropout": 0.3,
        "positions": True,
        "ema": "damped",
        "activation": "silu",
        "moments": True,
        "offset": True,
        "nms": 0.7,
    },
    "DemaFormerLossSettings": {
        "matching": "corrected",
        "salience": 1,
        "salience_target": "rating",
        "centre": 1 / 3,
        "width": 1 / 3,
        "offset": 1 / 3,
        "iou": 0,
        "ebm": 0.1,
        "energy": "salience",
        "energy_penalty": 0.1,
        "positive_from": 1,
        "langevin_steps": 100,
        "langevin_variance": 0.1,
        "least_negative_weight": 0.1,
    },
    "MSDETRSettings": {
        "width": 512,
        "heads": 16,
        "dropout": 0.1,
        "input_dropout": 0,
        "frames": 512,
        "max_tokens": 100,
        "encoder": "RRBBB",
        "reductions": (4, 2),
        "multi_scale": True,
        "masked_words": 0.15,
        "decoder_layers": 5,
        "highlight": True,
        "templates": 30,
        "groups": 2,
        "roi_bins": 32,
    },
    "MSDETRLossSettings": {
        "span": 10,
        "masked_word": 0.075,
        "iou": 5,
        "l1": 1,
        "truncate_below": 0.7,
    },
}
TINY = {"width": 16, "heads": 2}
DEMAFORMER_TERMS = {"salience", "centre", "width", "offset", "ebm"}
MSDETR_TERMS = {"span", "masked_word", "iou", "l1"}
# The model, the settings of it and of its loss, and the loss's terms.
CASES = [
    ("DemaFormer", {}, {}, DEMAFORMER_TERMS),
    ("DemaFormer", {"ema": "undamped", "activation": "tanh"}, {"iou": 1}, {"iou"}),
    ("DemaFormer", {"ema": "off", "activation": "relu"}, {"matching": "printed"}, {"offset"}),
    ("DemaFormer", {"activation": "gelu"}, {"energy": "elementwise-cosine"}, {"ebm"}),
    ("DemaFormer", {"positions": False, "moments": False}, {"energy": "pooled-cosine"}, {"ebm"}),
    ("DemaFormer", {"offset": False}, {"salience_target": "iou"}, {"salience", "centre"}),
    ("MSDETR", {"frames": 32}, {}, MSDETR_TERMS),
    ("MSDETR", {"encoder": "BR", "reductions": [2], "frames": 16, "groups": 1}, {}, MSDETR_TERMS),
    ("MSDETR", {"frames": 32, "multi_scale": False, "highlight": False}, {"l1": 2}, {"l1"}),
]


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def batch():
    inputs = nn.Inputs(
        video=torch.randn(2, 12, 7),
        video_lengths=torch.tensor([12, 9]),
        text=torch.randn(2, 4, 5),
        text_lengths=torch.tensor([3, 4]),
        audio=torch.randn(2, 12, 3),
        words=torch.randint(9, (2, 4)),
    )
    targets = nn.Targets(
        windows=torch.tensor([[[0.1, 0.4]], [[0.5, 1.0]]]),
        window_counts=torch.tensor([1, 1]),
        saliency=torch.rand(2, 12).round(),
    )
    return inputs, targets


def test_the_names_are_there():
    models = {"DemaFormer", "DemaFormerLoss", "MSDETR", "MSDETRLoss"}
    assert {*models, *DEFAULTS, "Inputs", "Outputs", "Targets", "Widths"} <= set(nn.__all__)
    assert all(issubclass(getattr(nn, name), torch.nn.Module) for name in models)


def test_fields_keep_their_order_and_defaults():
    assert nn.Widths(1, 2) == nn.Widths(video=1, text=2, audio=0, vocabulary=0)
    assert dataclasses.astuple(nn.Widths(1, 2, 3, 4))[:4] == (1, 2, 3, 4)
    assert nn.Inputs(1, 2, 3, 4)[:6] == (1, 2, 3, 4, None, None)
    for kind, names in [
        (nn.Inputs, "video video_lengths text text_lengths audio words"),
        (nn.Targets, "windows window_counts saliency"),
        (nn.Outputs, "spans scores saliency representations earlier_spans"),
    ]:
        made = kind(*names.split())
        assert [getattr(made, name) for name in names.split()] == names.split()


@pytest.mark.parametrize("name", DEFAULTS)
def test_settings_keep_their_fields_and_defaults(name):
    kind, defaults = getattr(nn, name), DEFAULTS[name]
    assert {key: getattr(kind(), key) for key in defaults} == defaults
    assert kind(**defaults) == kind()
    with pytest.raises(ValueError, match="no_such_setting"):
        kind(no_such_setting=1)


@pytest.mark.parametrize(("name", "of_model", "of_loss", "expected"), CASES)
def test_a_step_of_training(name, of_model, of_loss, expected):
    settings = getattr(nn, f"{name}Settings")(**TINY, **of_model)
    model = getattr(nn, name)(nn.Widths(7, 5, 3, 9), settings)
    loss = getattr(nn, f"{name}Loss")(getattr(nn, f"{name}LossSettings")(**of_loss))
    inputs, targets = batch()
    outputs = model(inputs)
    assert isinstance(outputs, nn.Outputs)
    assert outputs.spans.shape == (2, outputs.scores.shape[1], 2)
    assert (outputs.saliency.shape, outputs.representations.shape) == ((2, 12), (2, 12, 16))
    if name == "MSDETR":
        assert outputs.earlier_spans.shape[1:] == outputs.spans.shape
    else:
        assert outputs.earlier_spans is None
    terms = loss(outputs, inputs, targets, 3)
    assert expected <= set(terms)
    sum(terms.values()).backward()
    gradients = torch.cat([p.grad.flatten() for p in model.parameters() if p.grad is not None])
    assert gradients.isfinite().all()
    assert gradients.any()


@pytest.mark.parametrize("name", ["DemaFormer", "MSDETR"])
def test_a_models_settings_are_optional(name):
    kind, widths = getattr(nn, name), nn.Widths(7, 5)
    with torch.device("meta"):
        models = kind(widths), kind(widths=widths, settings=getattr(nn, f"{name}Settings")())
    without, given = ([weights.shape for weights in model.parameters()] for model in models)
    assert without == given != []


@pytest.mark.parametrize(("name", "term"), [("DemaFormer", "centre"), ("MSDETR", "l1")])
def test_terms_are_weighted(name, term):
    (inputs, targets), kind = batch(), getattr(nn, f"{name}Loss")
    inputs, settings = nn.Inputs(*inputs[:4]), getattr(nn, f"{name}Settings")(**TINY)
    with torch.no_grad():
        outputs = getattr(nn, name)(nn.Widths(7, 5), settings).eval()(inputs=inputs)
    weight = 2 * DEFAULTS[f"{name}LossSettings"][term]
    doubled = kind(settings=getattr(nn, f"{name}LossSettings")(**{term: weight}))
    given = {"outputs": outputs, "inputs": inputs, "targets": targets, "epoch": 0}
    torch.testing.assert_close(doubled(**given)[term], 2 * kind()(outputs, inputs, targets)[term])
