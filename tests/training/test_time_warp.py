import torch

from vidspan import nn
from vidspan.models.ops import midpoints
from vidspan.training.augment.time_warp import warp_time


def marked_batch():
    """Each clip's video, audio and saliency values are its time. The second video has padding."""
    lengths = torch.tensor([400, 250])
    times = midpoints(lengths, 400)
    inputs = nn.Inputs(times[..., None], lengths, torch.ones(2, 1, 1), lengths, -times[..., None])
    return inputs, nn.Targets(torch.tensor([[[0.25, 0.64]]] * 2), torch.tensor([1, 1]), times)


def test_windows_audio_and_saliency_move_with_the_video():
    inputs, targets = warp_time(*marked_batch(), torch.tensor([2.0, 0.5]))
    torch.testing.assert_close(targets.windows[:, 0], torch.tensor([[0.5, 0.8], [0.0625, 0.4096]]))
    clips_at_ends = (targets.windows[:, 0] * inputs.video_lengths[:, None]).long()
    shown = inputs.video[..., 0].gather(1, clips_at_ends)
    torch.testing.assert_close(shown, torch.tensor([[0.25, 0.64]] * 2), atol=0.01, rtol=0)
    assert torch.equal(inputs.audio, -inputs.video)
    assert torch.equal(targets.saliency, inputs.video[..., 0])
    assert inputs.video.max() < 1  # no padding was read


def test_a_power_of_one_changes_nothing():
    inputs, targets = marked_batch()
    warped, _ = warp_time(inputs, targets, torch.ones(2))
    assert torch.equal(warped.video[:, :250], inputs.video[:, :250])
