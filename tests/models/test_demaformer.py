"""Each fast form against its equation as printed."""

import math
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from torch.nn.functional import cosine_similarity

from benchmarks.common.literal import LiteralAttention, langevin, recurrence
from support.planted import TINY, WIDTHS, assert_same_with_gradients, random_batch
from vidspan import nn
from vidspan.models.demaformer.attention import DemaAttention
from vidspan.models.demaformer.energy import CosineEnergy, SalienceEnergy
from vidspan.models.demaformer.loss import assign_windows
from vidspan.models.demaformer.model import AudioFusion
from vidspan.models.demaformer.moving_average import moving_average
from vidspan.models.ops import midpoints, sequence_mask


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def leaf(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def settings(**changes):
    return nn.DemaFormerSettings(**TINY["demaformer"] | changes)


@pytest.mark.parametrize("length", [1, 2, 16, 17, 100])
@pytest.mark.parametrize("is_traced", [False, True], ids=["FFT", "convolution"])
def test_the_moving_average(length, is_traced, monkeypatch):
    monkeypatch.setattr(torch.jit, "is_tracing", lambda: is_traced)
    inputs, weight, damping = leaves = leaf(2, length, 5), leaf(5), leaf(5)
    literal = recurrence(inputs, weight.sigmoid(), damping.sigmoid())
    assert_same_with_gradients(moving_average(*leaves), literal, leaves)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_the_moving_average_is_stable_for_10000_steps_at_any_decay(precision):
    logits = torch.tensor([-100.0, -12, -4, 0, 4, 12, 100])
    weight, damping = (t.clone().requires_grad_() for t in torch.cartesian_prod(logits, logits).T)
    inputs = torch.randn(1, 10_000, len(weight)).to(precision)
    with torch.autocast("cpu", enabled=precision is torch.bfloat16):
        fast = moving_average(inputs, weight, damping)
    with torch.no_grad():
        exact = recurrence(inputs.double(), weight.double().sigmoid(), damping.double().sigmoid())
    assert ((fast - exact).abs().amax(1) <= 1e-3 * exact.abs().amax(1) + 1e-6).all()
    assert all(g.isfinite().all() for g in torch.autograd.grad(fast.sum(), [weight, damping]))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ema": "undamped"},
        {"ema": "off"},
        *({"activation": a} for a in ("tanh", "relu", "gelu")),
    ],
    ids=str,
)
def test_the_attention_block(changes):
    block = DemaAttention(settings(**changes)).double().eval()
    inputs, mask = leaf(2, 9, 16), sequence_mask(torch.tensor([9, 4]), 9)
    literal = LiteralAttention(block).eval()(inputs, mask)
    assert_same_with_gradients(block(inputs, mask), literal, [inputs, *block.parameters()])


def test_audio_fusion():
    fusion, video, audio = AudioFusion(3, settings()).double().eval(), leaf(1, 6, 16), leaf(1, 6, 3)
    literal = fusion.norm(video + (fusion.audio(audio) @ video.mT / 4).softmax(-1) @ video)
    fast = fusion(video, audio, torch.ones(1, 6, dtype=torch.bool))
    assert_same_with_gradients(fast, literal, [video, audio])


def test_audio_is_optional():
    model, (inputs, _) = nn.DemaFormer(WIDTHS, settings()).eval(), random_batch()
    heard, silent = model(inputs).saliency, model(inputs._replace(audio=None)).saliency
    assert silent.isfinite().all()
    assert not torch.allclose(heard, silent)


def cosine_energies(text):
    """Each, as a fast form and as Eq. 41 or 43. The last token is padding."""
    is_token, words = sequence_mask(torch.tensor([3]), 4), text[:, :3]
    return {
        "elementwise": (
            CosineEnergy.elementwise(text, is_token),
            lambda clips: -cosine_similarity(clips[:, :, None], words[:, None], dim=-1).mean(-1),
        ),
        "pooled": (
            CosineEnergy.pooled(text, is_token),
            lambda clips: -cosine_similarity(clips, words.amax(1, keepdim=True), dim=-1),
        ),
    }


@pytest.mark.parametrize("kind", ["elementwise", "pooled"])
def test_a_cosine_energy_and_its_langevin_chain(kind):
    clips, text = leaf(1, 5, 8), leaf(1, 4, 8)
    fast, literal = cosine_energies(text)[kind]
    assert_same_with_gradients(fast(clips), literal(clips), [clips, text])
    torch.manual_seed(1)
    sampled = fast.sample(clips, 20, 0.1)
    torch.manual_seed(1)
    torch.testing.assert_close(sampled, langevin(literal, clips, 20, 0.1))


def test_one_gaussian_draw_is_distributed_as_the_whole_chain():
    energy, start = SalienceEnergy(torch.nn.Linear(3, 1)), torch.randn(3).expand(1, 20_000, 3)
    fast, slow = energy.sample(start, 100, 0.1)[0], langevin(energy, start.clone(), 100, 0.1)[0]
    assert (slow.mean(0) - start[0, 0]).norm() > 1  # so a wrong drift would show
    torch.testing.assert_close(fast.mean(0), slow.mean(0), atol=0.13, rtol=0)  # 4 standard errors
    torch.testing.assert_close(fast.T.cov(), slow.T.cov(), atol=0.6, rtol=0)
    assert not fast.requires_grad


def test_a_clip_takes_the_shortest_window_that_holds_it():
    lengths, windows = torch.tensor([10]), torch.tensor([[[0, 0.6], [0.2, 0.4], [0.91, 0.92]]])
    targets = nn.Targets(windows, torch.tensor([3]), None)
    assigned, has_one = assign_windows(midpoints(lengths, 12), sequence_mask(lengths, 12), targets)
    assert has_one[0].nonzero().flatten().tolist() == [0, 1, 2, 3, 4, 5, 9]
    assert torch.equal(assigned[0, [1, 2, 3, 4, 9]], windows[0, [0, 1, 1, 0, 2]])


@pytest.fixture
def one_query():
    """Ten clips, of which the third to the sixth are the moment."""
    inputs, _ = random_batch([10], [3])
    saliency = torch.tensor([[0.0, 0, 1, 1, 0.5, 1, 0, 0, 0, 0]])
    targets = nn.Targets(torch.tensor([[[0.2, 0.6]]]), torch.tensor([1]), saliency)
    return nn.DemaFormer(WIDTHS, settings()).eval()(inputs), inputs, targets


def test_equation_30_as_printed(one_query):
    loss = nn.DemaFormerLoss(nn.DemaFormerLossSettings(matching="printed", width=0.01, ebm=0))
    o = one_query[0]
    s, c, w, co = (head[0, 2:6] for head in (o.saliency, o.centres, o.widths, o.offsets))
    true_offset = 0.4 - torch.tensor([0.25, 0.35, 0.45, 0.55])
    printed = s - (0.4 - c).abs() / 3 - 0.01 * (0.4 - w).abs() - (true_offset - (co - c)).abs() / 3
    torch.testing.assert_close(sum(loss(*one_query).values()), -printed.mean())


def test_the_corrected_offset_is_that_which_is_decoded(one_query):
    decoded = one_query[0].spans[0, 2:6].mean(-1)
    torch.testing.assert_close(
        nn.DemaFormerLoss()(*one_query)["offset"], (decoded - 0.4).abs().mean() / 3
    )


def test_iou_as_the_salience_target_and_as_a_loss(one_query):
    outputs, inputs, targets = one_query
    spans = torch.tensor([[[-0.5, 0.4]] * 5 + [[0.7, 0.9]] * 5])  # the moment is 0.2 to 0.6
    given = replace(outputs, spans=spans), inputs
    loss = nn.DemaFormerLoss(nn.DemaFormerLossSettings(salience_target="iou", iou=2))
    terms, target = loss(*given, targets), torch.tensor([[1 / 3] * 5 + [0] * 5])
    torch.testing.assert_close(terms["salience"], cross_entropy(outputs.saliency, target))
    assert terms["iou"].item() == pytest.approx(2 * (3 * (1 - 1 / 3) + (1 + 1 / 7)) / 4)
    only_rated = loss(*given, targets._replace(window_counts=torch.tensor([0])))["salience"]
    torch.testing.assert_close(only_rated, cross_entropy(outputs.saliency, targets.saliency))


@pytest.mark.parametrize("positions", [True, False])
def test_without_the_average_only_positions_give_clips_an_order(positions):
    model = nn.DemaFormer(WIDTHS, settings(ema="off", positions=positions)).eval()
    inputs = random_batch([10], [3])[0]._replace(audio=None)
    backwards = model(inputs._replace(video=inputs.video.flip(1))).saliency.flip(1)
    assert torch.allclose(backwards, model(inputs).saliency, atol=1e-5) is not positions


@pytest.mark.parametrize(("epoch", "weight"), [(0, 1), (2, 0.5), (18, 0.1), (100, 0.1)])
def test_equations_28_and_29(one_query, epoch, weight):
    outputs, head = one_query[0], one_query[0].salience_head
    torch.manual_seed(1)
    term = nn.DemaFormerLoss(nn.DemaFormerLossSettings(energy_penalty=0))(*one_query, epoch)["ebm"]
    torch.manual_seed(1)
    noise = math.sqrt(10) * torch.randn_like(outputs.representations)
    negatives = -head(outputs.representations + 5 * head.weight + noise)
    positives = -outputs.saliency[0, [2, 3, 5]]
    torch.testing.assert_close(term, 0.1 * (positives.mean() - weight * negatives.mean()))


def test_a_query_without_a_positive_has_no_energy_loss(one_query):
    outputs, inputs, targets = one_query
    assert (
        nn.DemaFormerLoss()(outputs, inputs, targets._replace(saliency=targets.saliency / 2))["ebm"]
        == 0
    )
