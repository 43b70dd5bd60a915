"""DemaFormer's additions that are not in the paper: the matcher, and voting."""

import pytest
import torch

from support.planted import NO_CHANCE, TINY, WIDTHS, alone, random_batch
from vidspan import nn
from vidspan.models.demaformer.model import _voted
from vidspan.models.ops import sequence_mask


def network(**changes):
    torch.manual_seed(0)
    settings = TINY["demaformer"] | NO_CHANCE["demaformer"] | {"matcher": 8} | changes
    return nn.DemaFormer(WIDTHS, nn.DemaFormerSettings(**settings)).eval()


def test_the_match_is_a_share_of_the_video_whatever_the_scale_of_the_features():
    inputs, _ = random_batch()
    match = network()(inputs).match
    is_clip = sequence_mask(inputs.video_lengths, match.shape[1])
    torch.testing.assert_close((match.exp() * is_clip).sum(dim=1), inputs.video_lengths.float())
    scaled = network()(inputs._replace(video=100 * inputs.video)).match
    torch.testing.assert_close(scaled, match, atol=1e-4, rtol=0)


def test_a_video_of_one_centred_clip_is_all_zeros_and_still_finite():
    inputs, _ = random_batch(lengths=(1,), tokens=(1,))
    outputs = network(voting=0.6)(inputs._replace(video=0 * inputs.video))
    assert outputs.spans.isfinite().all()


def test_only_overlapping_spans_vote_and_by_their_squared_odds():
    spans = torch.tensor([[[0.1, 0.5], [0.2, 0.5], [0.7, 0.9], [0.1, 0.4], [1.0, 1.0]]])
    odds = torch.tensor([[2.0, 1.0, 9.0, 0.0, 1.0]])  # the fourth is padding
    voted = _voted(spans, odds.log(), 0.6)[0]
    assert voted[0].tolist() == pytest.approx([(4 * 0.1 + 0.2) / 5, 0.5])
    assert voted[2].tolist() == pytest.approx([0.7, 0.9])
    assert voted[4].tolist() == [1, 1]  # an empty span overlaps nothing, not even itself


def test_voting_ignores_padding_and_leaves_training_alone():
    (inputs, targets), voting, plain = random_batch(), network(voting=0.2), network()
    single = voting(alone(inputs, targets, 1)[0]).spans[0]
    torch.testing.assert_close(voting(inputs).spans[1, :6], single, atol=1e-4, rtol=0)
    assert not torch.allclose(single, plain(inputs).spans[1, :6].clamp(0, 1))
    trained = []
    for model in (voting, plain):
        torch.manual_seed(0)
        trained.append(model.train()(inputs).spans)
    assert torch.equal(*trained)
