"""Concatenates segments of many videos into one input for a grounder.

A grounder judges a moment against the rest of its video. Given one segment at a time, it would
find the best in each. Given all at once, it ranks them, and in one pass.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from vidspan.core.features import FrameChange, QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, between
from vidspan.streams.retriever import Candidate

_CUT, _STILL = 0.3, 0.01  # values of frame change
_SPACER_EDGES = np.arange(0.0, 15, 2)  # a grounder would bridge a shorter gap
_SPACER_DEVIATIONS = -2.0  # from a chance match with the query
_SPACER_SPREAD = 0.7  # about how far real embeddings lie from their mean


def features_of(segment: Candidate) -> VideoFeatures:
    assert segment.features, "a retriever with a grounding query must attach features"
    return segment.features


class Montage:
    def __init__(self, segments: Sequence[Candidate], query: QueryFeatures) -> None:
        real = list(map(features_of, segments))
        parts = [part for pair in zip(real, _spacers(real, query), strict=True) for part in pair]
        self._segments, self._spans = segments, between(_offsets(parts))[::2]
        self.video = joined(parts)

    def locate(self, span: Floats) -> tuple[Candidate, Floats] | None:
        """Returns the segment that holds most of a span, and the span clipped to it, from 0."""
        shared = np.minimum(self._spans[:, 1], span[1]) - np.maximum(self._spans[:, 0], span[0])
        if shared[number := int(shared.argmax())] < 1e-3:
            return None
        segment, bounds = self._segments[number], self._spans[number]
        within = span.clip(*bounds) - bounds[0]
        # Times were rounded in the montage. An end on an edge is put back on it exactly.
        edges = features_of(segment).edges
        nearest = edges[np.abs(within[:, None] - edges).argmin(1)]
        return segment, np.where(np.abs(nearest - within) < 1e-4, nearest, within)


def _spacers(parts: Sequence[VideoFeatures], query: QueryFeatures) -> Iterator[VideoFeatures]:
    """Yields non-matching stills, which keep two short matching videos from becoming one moment.

    Each lies near the mean embedding, in a random direction, so it resembles nothing around it.
    """
    mean = np.mean([part.embeddings.mean(axis=0) for part in parts], axis=0)
    directions = l2_normalise(np.random.default_rng(0).normal(size=(len(parts), len(mean))))
    steps, count = np.arange(0.25, _SPACER_EDGES[-1], 0.25), len(_SPACER_EDGES) - 1
    change = FrameChange(steps, *np.full((2, len(steps)), _STILL))
    times, audio = between(_SPACER_EDGES).mean(axis=1), parts[0].audio
    silence = None if audio is None else np.zeros((count, audio.shape[1]), audio.dtype)
    for still in l2_normalise(mean + _SPACER_SPREAD * directions):
        excess = float(still @ query.embedding) - query.chance_cosine(still, _SPACER_DEVIATIONS)
        embeddings = np.tile(l2_normalise(still - max(excess, 0) * query.embedding), (count, 1))
        yield VideoFeatures(embeddings, times, _SPACER_EDGES, change, audio=silence)


def _offsets(parts: Sequence[VideoFeatures]) -> Floats:
    return np.append(0.0, np.cumsum([part.duration for part in parts]))


def joined(parts: Sequence[VideoFeatures]) -> VideoFeatures:
    """Concatenates features in time, with a cut at each join."""
    offsets = _offsets(parts)
    placed, join = list(zip(parts, offsets[:-1], strict=True)), np.concatenate
    change = FrameChange(
        join([np.append(0.0, part.change.times) + offset for part, offset in placed])[1:],
        join([np.append(_CUT, part.change.whole) for part in parts])[1:],
        join([np.append(_CUT, part.change.local) for part in parts])[1:],
    )
    audio = [part.audio for part in parts if part.audio is not None]
    return VideoFeatures(
        join([part.embeddings for part in parts]),
        join([part.times + offset for part, offset in placed]),
        np.append(join([part.edges[:-1] + offset for part, offset in placed]), offsets[-1]),
        change,
        audio=join(audio) if audio else None,
        regions=Regions.joined([part.regions for part in parts], offsets[:-1]),
    )
