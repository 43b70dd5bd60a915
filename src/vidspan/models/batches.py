"""From features to a network's inputs, and from its outputs to answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.spans import Floats, nms
from vidspan.models.cues import network as cue_network
from vidspan.models.cues.windows import WindowInputs, WindowOutputs
from vidspan.models.grounder import Grounding, probability
from vidspan.models.network import Inputs, Network, Outputs, Targets

_SHORTEST = 1e-3  # of the video; a span that lies outside it still needs some length


def padded(arrays: Sequence[NDArray[Any]], *, pinned: bool = False) -> tuple[Tensor, Tensor]:
    """The arrays along a new first axis, filled with zeros to one length, and their lengths.

    A GPU copies from `pinned` memory without the host waiting for it.
    """
    lengths, first = [len(array) for array in arrays], arrays[0]
    kind = torch.from_numpy(np.empty(0, first.dtype)).dtype
    joined = torch.empty(len(arrays), max(lengths), *first.shape[1:], dtype=kind, pin_memory=pinned)
    for row, array in zip(joined.numpy(), arrays, strict=True):
        row[: len(array)], row[len(array) :] = array, 0
    return joined, torch.tensor(lengths)


def as_inputs(
    videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], *, pinned: bool = False
) -> Inputs:
    sounds = [video.audio for video in videos if video.audio is not None]
    return Inputs(
        *padded([video.embeddings for video in videos], pinned=pinned),
        *padded([query.tokens.vectors for query in queries], pinned=pinned),
        audio=padded(sounds, pinned=pinned)[0] if sounds else None,
    )


def as_targets(windows: Sequence[Floats], saliency: Sequence[Floats]) -> Targets:
    spans, counts = padded(windows)
    if not spans.shape[1]:  # the losses need at least a slot
        spans = spans.new_zeros(len(windows), 1, 2)
    return Targets(spans, counts, padded(saliency)[0])


def run(network: Network, inputs: Inputs) -> Outputs:
    """Without dropout or gradients, wherever the network lies."""
    device, was_training = next(network.parameters()).device, network.training
    network.eval()
    try:
        with torch.no_grad():
            outputs: Outputs = network(Inputs(*(t if t is None else t.to(device) for t in inputs)))  # type: ignore[arg-type]
    finally:
        network.train(was_training)
    return outputs


def window_inputs(windows: WindowInputs) -> Inputs:
    return cue_network.as_inputs(*map(torch.from_numpy, windows))


def run_windows(network: Network, windows: WindowInputs) -> WindowOutputs:
    outputs = cue_network.window_outputs(run(network, window_inputs(windows)))
    return WindowOutputs(*(tensor.cpu().numpy() for tensor in outputs))


def ground_batch(
    network: Network, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
) -> list[Grounding]:
    outputs = run(network, as_inputs(videos, queries))
    arrays = (t.cpu().double().numpy() for t in (outputs.spans, outputs.scores, outputs.saliency))
    groundings = []
    for video, spans, logits, saliency in zip(videos, *arrays, strict=True):
        spans, logits = spans[logits != -np.inf], logits[logits != -np.inf]
        starts = spans[:, 0].clip(0, 1 - _SHORTEST)
        spans = np.column_stack([starts, spans[:, 1].clip(starts + _SHORTEST, 1).clip(max=1)])
        best = nms(spans, logits, network.nms, count)
        scores = probability(logits[best])
        groundings.append(
            Grounding(spans[best] * video.duration, scores, saliency[: len(video.times)])
        )
    return groundings
