import pytest
import torch

from vidspan.models.layers import Dropout, attend


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_rate_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones = torch.ones(100_001, 3)  # not a multiple of the four that share a draw
    kept = Dropout(rate)(ones).flatten()
    assert kept.unique().tolist() == pytest.approx([0, 1 / (1 - rate)])
    is_dropped = (kept == 0).float()
    assert is_dropped.mean() == pytest.approx(rate, abs=0.005)
    assert (is_dropped[1:] * is_dropped[:-1]).mean() == pytest.approx(rate**2, abs=0.005)
    assert torch.equal(Dropout(rate).eval()(ones), ones)


def test_attention_with_dropout_on_the_cpu_matches_the_fused_kernel():
    torch.manual_seed(0)
    given = *torch.randn(3, 2, 4, 5, 8), torch.tensor([[True] * 5, [True] * 2 + [False] * 3])
    torch.testing.assert_close(attend(*given, Dropout(1e-9)), attend(*given, Dropout(0)))
    assert not torch.allclose(attend(*given, Dropout(0.5)), attend(*given, Dropout(0)))
