import torch

from vidspan.models.network import Outputs, Targets
from vidspan.training.data.rejections import rejection_loss


def test_only_the_rejected_moments_score_is_lowered():
    spans = torch.tensor([[[0.1, 0.3], [0.12, 0.3], [0.6, 0.9], [0.0, 1.0]]])
    scores = torch.zeros(1, 4, requires_grad=True)
    outputs = Outputs(spans, scores, scores, scores, None)
    rejected = Targets(torch.tensor([[[0.1, 0.3], [0.6, 0.9]]]), torch.tensor([1]), scores)
    rejection_loss(outputs, rejected).backward()
    assert scores.grad.sign().tolist() == [[1, 1, 0, 0]]
