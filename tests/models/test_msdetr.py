"""Each fast form against its equation, written as loops."""

import copy
import math

import pytest
import torch

from support.planted import NO_CHANCE, TINY, WIDTHS, assert_same_with_gradients, random_batch
from vidspan import nn
from vidspan.core.spans import iou
from vidspan.models.msdetr.encoder import CrossModalAttention
from vidspan.models.msdetr.highlight import Highlight
from vidspan.models.msdetr.loss import match, span_loss
from vidspan.models.msdetr.model import choose_words
from vidspan.models.msdetr.resampling import resample, roi_align, sparse_roi_align
from vidspan.models.ops import sequence_mask, signed_iou


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def settings(**changes):
    return nn.MSDETRSettings(**TINY["msdetr"] | NO_CHANCE["msdetr"] | changes)


def perturbed(**changes):
    """A model whose offsets are not still zero."""
    model = nn.MSDETR(WIDTHS, settings(**changes))
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model


def test_equations_1_to_4():
    attention = CrossModalAttention(settings()).double()
    inputs, video, text = (torch.randn(1, n, 16).double().requires_grad_() for n in (6, 3, 5))
    for_video, for_text = attention.queries(inputs).chunk(2, -1)
    video_keys, video_values = attention.of_video(video).chunk(2, -1)
    text_keys, text_values = attention.of_text(text[:, :4]).chunk(2, -1)
    heads = []
    for head in (slice(0, 8), slice(8, 16)):
        a_lv = for_text[..., head] @ text_keys[..., head].mT / math.sqrt(8)
        a_vv = for_video[..., head] @ video_keys[..., head].mT / math.sqrt(8)
        values = torch.cat([text_values[..., head], video_values[..., head]], dim=1)
        heads.append(torch.cat([a_lv, a_vv], dim=-1).softmax(-1) @ values)
    fast = attention(inputs, video, text, sequence_mask(torch.tensor([4]), 5))
    literal = attention.out(torch.cat(heads, dim=-1))
    assert_same_with_gradients(fast, literal, [inputs, video, text, *attention.parameters()])


def interpolate(rows, point):
    if not -1 <= point <= len(rows):
        return 0 * rows[0]
    point = min(max(point, 0), len(rows) - 1)
    below = int(point)
    return rows[below].lerp(rows[min(below + 1, len(rows) - 1)], point - below)


@pytest.mark.parametrize(("length", "bins"), [(16, 3), (16, 32), (5, 1), (1, 2)])
@pytest.mark.parametrize("align", [roi_align, sparse_roi_align])
def test_roi_align(length, bins, align):
    rows = torch.randn(1, length, 4).double().requires_grad_()
    spans = torch.tensor([[[0, 1], [0.31, 0.33], [-0.4, 0.23], [0.52, 1.45]]], dtype=torch.float64)
    pooled = []
    for start, end in spans[0].tolist():
        size = (end - start) * length / bins
        count = math.ceil(size)
        for index in range(bins):
            points = [
                start * length - 0.5 + size * (index + (k + 0.5) / count) for k in range(count)
            ]
            pooled.append(sum(interpolate(rows[0], point) for point in points) / count)
    literal = torch.stack(pooled).view(1, 4, bins, 4)
    assert_same_with_gradients(align(rows, spans, bins), literal, [rows], 1e-6)


@pytest.mark.parametrize("cpu", ["AVX2", "AVX512"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])
def test_the_sparse_highlight_of_training_is_the_dense_one(monkeypatch, cpu, dtype, tolerance):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: cpu)
    highlight = Highlight(2, 32, 6).to(dtype)
    scales = [torch.randn(3, length, 6, dtype=dtype, requires_grad=True) for length in (80, 10)]
    spans = torch.rand(3, 5, 2, dtype=dtype).sort().values
    sparse, dense = (highlight.train(mode)(spans, scales) for mode in (True, False))
    assert_same_with_gradients(sparse, dense, [*scales, *highlight.parameters()], tolerance)


@pytest.mark.parametrize(
    ("length", "expected"),
    [
        (8, [0.5, 2.5, 4.5, 6.5]),
        (5, [0, 1, 2.5, 4]),
        (4, [0, 1, 2, 3]),
        (2, [0, 0, 1, 1]),
        (1, [0] * 4),
    ],
)
def test_resampling_averages_or_repeats_only_real_clips(length, expected):
    rows = torch.arange(9.0).view(1, 9, 1)
    assert resample(rows, torch.tensor([length]), 4).flatten().tolist() == expected


@pytest.mark.parametrize(
    ("changes", "lengths"),
    [
        ({"encoder": "RRBBB"}, [16, 8, 8]),
        ({"encoder": "RRBBB", "multi_scale": False}, [8]),
        ({"encoder": "BBBRR"}, [16, 8]),
        ({"encoder": "RBBBR"}, [16, 8]),
        ({"encoder": "BBBBB"}, [32]),
    ],
)
def test_the_scales_that_the_decoder_sees(changes, lengths):
    model, seen = nn.MSDETR(WIDTHS, settings(**changes)), []
    model.decoder.register_forward_pre_hook(lambda _, given: seen.extend(given[0]))
    model(random_batch()[0])
    assert [scale.shape[1] for scale in seen] == lengths


def test_anchors_start_evenly_spread_and_move_by_equation_10():
    model, offsets = perturbed().eval(), []
    for layer in model.decoder.layers:
        layer.offset.register_forward_hook(lambda _, __, offset: offsets.append(offset))
    outputs = model(random_batch()[0])
    anchors = torch.tensor([[(k + 0.5) / 6, 1 / (1 + math.e**2)] for k in range(6)])
    for offset, spans in zip(offsets, outputs.layer_spans[:, :, 0], strict=True):
        anchors = (offset + anchors.logit()).sigmoid()
        torch.testing.assert_close(torch.stack([spans.mean(-1), spans.diff()[..., 0]], -1), anchors)


def test_groups_decoded_together_equal_groups_decoded_apart():
    model, (inputs, _) = perturbed(groups=3), random_batch()
    together, apart = model(inputs).layer_scores, []
    together.sum().backward()
    single = copy.deepcopy(model)
    single.zero_grad()
    for group in range(3):
        single.decoder.templates = torch.nn.Parameter(model.decoder.templates.data[[group]])
        apart.append(single(inputs).layer_scores)
        apart[-1].sum().backward()
    torch.testing.assert_close(together, torch.cat(apart, dim=2))
    gradients = (m.video.project[1].weight.grad for m in (model, single))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model.eval()(inputs).scores, together[-1, :, 0])


def focal(logit, target, alpha):
    p = logit.sigmoid()
    entropy = -(target * p.log() + (1 - target) * (1 - p).log())
    right = p * target + (1 - p) * (1 - target)
    return (alpha * target + (1 - alpha) * (1 - target)) * (1 - right) ** 2 * entropy


def test_equations_11_and_12():
    (inputs, targets), model = random_batch([20], [3]), perturbed(templates=40)
    truth = torch.tensor([0.4, 0.53])
    targets = targets._replace(windows=truth.view(1, 1, 2))
    outputs, expected, near_misses = model(inputs), 0, 0
    for spans, scores in zip(
        outputs.layer_spans.flatten(0, 2), outputs.layer_scores.flatten(0, 2), strict=True
    ):
        overlaps = iou(spans.detach().numpy(), truth.numpy())
        best, target = overlaps.argmax(), [x if x >= 0.7 else 0 for x in overlaps.tolist()]
        target[best] = 1
        near_misses += sum(0 < x < 1 for x in target)
        expected += 5 * sum(focal(*pair, 0.25) for pair in zip(scores, target, strict=True)) / 40
        expected += (spans[best] - truth).abs().sum() / 2
    assert near_misses
    terms = nn.MSDETRLoss()(outputs, inputs, targets)
    leaves = list(model.decoder.parameters())
    assert_same_with_gradients(terms["iou"] + terms["l1"], expected / 2, leaves, 1e-4)


def test_equation_7_with_several_windows():
    logits, windows = torch.randn(1, 11), torch.tensor([[[0.1, 0.32], [0.77, 0.8], [0.5, 0.6]]])
    expected = sum(focal(x, n in (1, 2, 3, 8), 0.5) for n, x in enumerate(logits[0])) / 11
    actual = span_loss(logits, nn.Targets(windows, torch.tensor([2]), torch.zeros(1, 11)))
    torch.testing.assert_close(actual[0], expected)


def test_each_window_gets_a_template_of_its_own_even_with_no_overlap():
    spans = torch.tensor([[0.0, 0.2], [0.1, 0.4], [0.5, 0.6], [0.7, 0.8]])
    windows = torch.tensor([[0.0, 0.15], [0.0, 0.2], [0.9, 1.0]])
    assert match(signed_iou(spans[:, None], windows)).nonzero().tolist() == [[0, 1], [1, 0], [3, 2]]


def test_some_words_are_masked_but_never_none_or_all():
    lengths = torch.tensor([1, 2, 3, 60] * 200)
    is_token = sequence_mask(lengths, 60)
    masked = choose_words(is_token, 0.15)
    assert not (masked & ~is_token).any()
    assert ((masked.sum(1) >= 1) & (masked.sum(1) <= (lengths - 1).clamp(min=1))).all()
    assert masked[3::4].float().mean() == pytest.approx(0.15, abs=0.02)


def test_a_masked_word_is_guessed_from_the_video_and_not_from_itself():
    model, (inputs, _) = perturbed(masked_words=0.15), random_batch([20], [1])

    def guess(**changes):
        return model(inputs._replace(**changes)).word_logits

    assert torch.equal(guess(), guess(text=-inputs.text))
    assert not torch.allclose(guess(), guess(video=-inputs.video))
