"""Time warping, so that a model cannot memorise when its training moments occur."""

from torch import Tensor

from vidspan.models.network import Inputs, Targets
from vidspan.models.ops import gather_rows, midpoints


def warp_time(inputs: Inputs, targets: Targets, powers: Tensor) -> tuple[Inputs, Targets]:
    """At time t, each video shows what it showed at t ** power. `powers` is (batch,)."""
    lengths, powers = inputs.video_lengths[:, None], powers[:, None]
    times = midpoints(inputs.video_lengths, inputs.video.shape[1])
    clips = (times.clamp(max=1) ** powers * lengths).long().minimum(lengths - 1)
    audio = None if inputs.audio is None else gather_rows(inputs.audio, clips)
    windows = targets.windows.clamp(0, 1) ** (1 / powers[..., None])
    return (
        inputs._replace(video=gather_rows(inputs.video, clips), audio=audio),
        targets._replace(windows=windows, saliency=targets.saliency.gather(1, clips)),
    )
