"""Batches features into a network's inputs, and decodes its outputs into moments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import sigmoid
from vidspan.core.spans import Floats, nms
from vidspan.models.grounder import Grounding
from vidspan.models.network import Inputs, Network, Outputs, Targets
from vidspan.models.temporal_head import network as head
from vidspan.models.temporal_head.windows import WindowInputs, WindowOutputs

_MIN_LENGTH = 1e-3  # of the video; a span that lies outside it still needs some length
# So the cosine weighs about as much as the centred embedding, and survives input dropout.
_COSINE_COLUMNS, _COSINE_GAIN = 32, 4.0


def pad_and_stack(arrays: Sequence[NDArray[Any]], *, pinned: bool = False) -> tuple[Tensor, Tensor]:
    """Stacks arrays, zero-padded to one length, and also returns their lengths.

    A GPU copies from `pinned` memory without the host waiting for it.
    """
    lengths, first = [len(array) for array in arrays], arrays[0]
    dtype = torch.from_numpy(np.empty(0, first.dtype)).dtype
    batch = torch.empty(len(arrays), max(lengths), *first.shape[1:], dtype=dtype, pin_memory=pinned)
    for row, array in zip(batch.numpy(), arrays, strict=True):
        row[: len(array)], row[len(array) :] = array, 0
    return batch, torch.tensor(lengths)


def clip_rows(video: VideoFeatures, query: QueryFeatures) -> Floats:
    """The clips' features, and their cosine with the query if one encoder embedded both."""
    if not (dim := len(query.embedding)):
        return video.embeddings
    cosine = video.embeddings[:, :dim] @ query.embedding
    return np.hstack([video.embeddings, np.tile(_COSINE_GAIN * cosine[:, None], _COSINE_COLUMNS)])


def as_inputs(
    videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], *, pinned: bool = False
) -> Inputs:
    audio = [video.audio for video in videos if video.audio is not None]
    return Inputs(
        *pad_and_stack(list(map(clip_rows, videos, queries)), pinned=pinned),
        *pad_and_stack([query.tokens.vectors for query in queries], pinned=pinned),
        audio=pad_and_stack(audio, pinned=pinned)[0] if audio else None,
    )


def as_targets(windows: Sequence[Floats], saliency: Sequence[Floats]) -> Targets:
    spans, counts = pad_and_stack(windows)
    if not spans.shape[1]:  # the losses need at least a slot
        spans = spans.new_zeros(len(windows), 1, 2)
    return Targets(spans, counts, pad_and_stack(saliency)[0])


@torch.no_grad()
def run(network: Network, inputs: Inputs) -> Outputs:
    """Runs a network on its device, in eval mode and without gradients."""
    device, was_training = next(network.parameters()).device, network.training
    network.eval()
    try:
        outputs: Outputs = network(Inputs(*(t if t is None else t.to(device) for t in inputs)))  # type: ignore[arg-type]
    finally:
        network.train(was_training)
    return outputs


def window_inputs(windows: WindowInputs) -> Inputs:
    return head.as_inputs(*map(torch.from_numpy, windows))


def run_windows(network: Network, windows: WindowInputs) -> WindowOutputs:
    outputs = head.window_outputs(run(network, window_inputs(windows)))
    return WindowOutputs(*(tensor.cpu().numpy() for tensor in outputs))


def ground_batch(
    network: Network, videos: Sequence[VideoFeatures], queries: Sequence[QueryFeatures], count: int
) -> list[Grounding]:
    outputs = run(network, as_inputs(videos, queries))
    arrays = (t.cpu().double().numpy() for t in (outputs.spans, outputs.scores, outputs.saliency))
    groundings = []
    for video, spans, logits, saliency in zip(videos, *arrays, strict=True):
        spans, logits = spans[logits != -np.inf], logits[logits != -np.inf]
        starts = spans[:, 0].clip(0, 1 - _MIN_LENGTH)
        spans = np.column_stack([starts, spans[:, 1].clip(starts + _MIN_LENGTH, 1).clip(max=1)])
        best = nms(spans, logits, network.nms, count)
        seconds, scores = spans[best] * video.duration, sigmoid(logits[best])
        groundings.append(Grounding(seconds, scores, saliency[: len(video.times)]))
    return groundings
