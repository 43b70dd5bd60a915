import pytest
import torch

from vidspan.models.layers import Dropout, attend


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(share):
    torch.manual_seed(0)
    ones = torch.ones(100_001, 3)  # not a multiple of the four that share a draw
    kept = Dropout(share)(ones).flatten()
    assert kept.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    is_dropped = (kept == 0).float()
    assert is_dropped.mean() == pytest.approx(share, abs=0.005)
    assert (is_dropped[1:] * is_dropped[:-1]).mean() == pytest.approx(share**2, abs=0.005)
    assert torch.equal(Dropout(share).eval()(ones), ones)


def test_attention_with_dropout_on_a_processor_is_the_fused_one_otherwise():
    torch.manual_seed(0)
    given = *torch.randn(3, 2, 4, 5, 8), torch.tensor([[True] * 5, [True] * 2 + [False] * 3])
    torch.testing.assert_close(attend(*given, Dropout(1e-9)), attend(*given, Dropout(0)))
    assert not torch.allclose(attend(*given, Dropout(0.5)), attend(*given, Dropout(0)))
