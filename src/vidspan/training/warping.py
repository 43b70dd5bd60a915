"""Playing a video unevenly, so that a model cannot learn its moments' times by heart."""

from torch import Tensor

from vidspan.models.network import Inputs, Targets, midpoints, rows_at


def warp_time(inputs: Inputs, targets: Targets, powers: Tensor) -> tuple[Inputs, Targets]:
    """At time t, each video shows what it showed at t ** power. `powers` is (batch,)."""
    lengths, powers = inputs.video_lengths[:, None], powers[:, None]
    times = midpoints(inputs.video_lengths, inputs.video.shape[1])
    clips = (times.clamp(max=1) ** powers * lengths).long().minimum(lengths - 1)
    audio = None if inputs.audio is None else rows_at(inputs.audio, clips)
    windows = targets.windows.clamp(0, 1) ** (1 / powers[..., None])
    return (
        inputs._replace(video=rows_at(inputs.video, clips), audio=audio),
        targets._replace(windows=windows, saliency=targets.saliency.gather(1, clips)),
    )
