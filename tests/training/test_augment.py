import pickle

import numpy as np
import pytest
import torch

from support.lookalike import QUERY, STATS, footage
from vidspan.core.spans import as_spans, between
from vidspan.datasets.example import Example
from vidspan.encoders.model_ref import Encoders
from vidspan.models.temporal_head.pyramid import COUNT, WINDOW
from vidspan.models.temporal_head.query_inputs import QueryReader
from vidspan.training.augment import lookalikes, remix
from vidspan.training.augment.pool import MomentPool
from vidspan.training.data.footage import Footage
from vidspan.training.data.window_batches import WindowBatcher


@pytest.fixture(scope="module")
def data():
    """Only the first query's moment shows what `QUERY` means."""
    cases = []
    for number in range(4):
        video = footage(140, [(28, 42)] * (number == 0), number)
        for start in range(28, 140, 14):
            name = f"{number} {start}"
            example = Example(name, name, str(number), None, as_spans([start, start + 14]))
            cases.append((example, video, QUERY))
    return Footage(Encoders.named(), cases)


@pytest.mark.parametrize("kind", sorted({*remix._KINDS} - {"one shot", "alone"}))
def test_the_true_windows_follow_the_moment_through_every_edit(data, monkeypatch, kind):
    monkeypatch.setattr(remix, "_KINDS", {kind: 1.0})
    remixer, generator = remix.Remixer(data, data.examples), np.random.default_rng(0)
    for _ in range(40):
        steps, windows = remixer.remix(data.examples[0], generator)
        times = between(steps.edges).mean(axis=1)
        is_inside = ((windows[:, :1] < times) & (times < windows[:, 1:])).any(axis=0)
        match = steps.embeddings @ QUERY.embedding
        assert match[is_inside].min() > match[~is_inside].max(initial=0)


def test_in_one_shot_the_moment_changes_the_embedding_only_slightly(data, monkeypatch):
    monkeypatch.setattr(remix, "_KINDS", {"one shot": 1.0})
    remixer, generator, gains = remix.Remixer(data, data.examples), np.random.default_rng(0), []
    for _ in range(100):
        steps, ((start, end),) = remixer.remix(data.examples[0], generator)
        times, match = between(steps.edges).mean(axis=1), steps.embeddings @ QUERY.embedding
        assert steps.cuts.max() < 1
        if 0 < (is_inside := (start < times) & (times < end)).mean() < 1:
            gains.append(match[is_inside].mean() - match[~is_inside].mean())
    assert 0.005 < np.mean(gains) < 0.05  # across a cut it is 0.12


def test_a_moment_alone_is_the_answer_as_a_whole_or_where_it_matches_best(data, monkeypatch):
    monkeypatch.setattr(remix, "_KINDS", {"alone": 1.0})
    remixer, generator, gains = remix.Remixer(data, data.examples), np.random.default_rng(0), []
    remixes = (remixer.remix(data.examples[0], generator) for _ in range(100))
    for steps, ((start, end),) in filter(None, remixes):
        times, match = between(steps.edges).mean(axis=1), steps.embeddings @ QUERY.embedding
        assert 0 <= start < end <= steps.edges[-1] + 1e-9
        if 0 < (is_inside := (start < times) & (times < end)).mean() < 1:
            gains.append(match[is_inside].mean() - match[~is_inside].mean())
    assert 70 < len(gains) < 95
    assert 0.005 < np.mean(gains) < 0.03


def test_a_batch_marks_the_steps_that_match(data, monkeypatch):
    monkeypatch.setattr(remix, "_KINDS", {"plain": 0.5, "long": 0.5})
    batcher = WindowBatcher(data, data.examples, QueryReader(), STATS, 0.8, 0)
    inputs, targets = batcher([data.examples[0]] * 64)
    assert inputs.video.shape == (64, WINDOW, COUNT)
    match = inputs.video[..., COUNT - 20]  # the first of the query's input features
    assert match[targets.saliency == 1].min() > match[targets.saliency == 0].max()
    lengths = (targets.windows[..., 1] - targets.windows[..., 0]).sum(dim=1) * WINDOW
    np.testing.assert_allclose(lengths, (targets.saliency == 1).sum(dim=1), atol=1e-3)
    assert 0 < (targets.window_counts == 0).sum() < 20


def test_a_spawned_worker_makes_the_same_batch(data):
    batcher = WindowBatcher(data, data.examples, QueryReader(), STATS, 0.5, 0)
    expected = batcher(data.examples)
    torch.testing.assert_close(pickle.loads(pickle.dumps(batcher))(data.examples), expected)


@pytest.mark.parametrize("kind", lookalikes.KINDS)
def test_a_lookalikes_true_windows_match_its_query_best(data, kind):
    pool, generator, gains = MomentPool(data, data.examples), np.random.default_rng(0), []
    videos = (lookalikes.KINDS[kind](pool, data.examples[0], generator) for _ in range(60))
    for video in filter(None, videos):
        times, windows = between(video.steps.edges).mean(axis=1), video.windows
        match = video.steps.embeddings @ video.query(QUERY).embedding
        is_inside = ((windows[:, :1] < times) & (times < windows[:, 1:])).any(axis=0)
        if 0 < is_inside.mean() < 1:
            gains.append(match[is_inside].mean() - match[~is_inside].mean())
    assert len(gains) > 40
    assert np.mean(np.array(gains) > 0) > 0.85
    assert (np.mean(gains) < 0.08) == (kind in ("one_topic", "own_span"))


def test_lookalikes_take_their_share_of_the_remixes(data, monkeypatch):
    calls = []
    monkeypatch.setitem(lookalikes.KINDS, "stills", lambda *_: calls.append(1))
    shares = {"neighbours": 0.25, "stills": 0.5}
    WindowBatcher(data, data.examples, QueryReader(), STATS, 0.5, 0, shares)(data.examples * 8)
    assert len(calls) / (8 * len(data.examples)) == pytest.approx(0.25, abs=0.07)
