"""Stretches of many videos, joined into one for a grounder.

A grounder judges a moment against the rest of its video. Given one stretch at a time, it would
find the best in each. Given all at once, it ranks them, and in one pass.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import PictureChange, QueryFeatures, VideoFeatures, unit_length
from vidspan.core.spans import Floats, between
from vidspan.models.likeness import LIKENESS_SPREAD, USUAL_LIKENESS

_MARGIN_CLIPS = 12  # on each side of what matches
_MOST_CLIPS = 1000  # that a stretch grows on each side; about an hour
_CUT, _CALM = 0.3, 0.01  # as changes of picture
_SPACER_EDGES = np.arange(0.0, 15, 2)  # a grounder would bridge a shorter gap
_SPACER_DEVIATIONS = -2.0  # from a chance match with the query
_SPACER_SPREAD = 0.7  # about how far real pictures lie from their mean


class Stretch(NamedTuple):
    key: int  # of its stream
    start: float  # seconds into its video
    features: VideoFeatures  # with times from that start


def stretches_round(
    key: int, video: VideoFeatures, clips: Sequence[int], query: QueryFeatures
) -> Iterator[Stretch]:
    """Each reaches as far as the match round its clip goes on, and then some way further.

    The video's embeddings may be as they are stored. Only those that are taken are converted.
    """
    embeddings, is_taken = video.embeddings, np.zeros(len(video.times), bool)
    for clip in clips:
        halfway = (embeddings[clip] @ query.embedding + _by_chance(embeddings[clip], query)) / 2
        before, after = (
            _reach(side, query, halfway) for side in (embeddings[clip::-1], embeddings[clip:])
        )
        is_taken[max(clip - before, 0) : clip + after + 1] = True
    bounds = np.flatnonzero(np.diff(is_taken, prepend=False, append=False)).reshape(-1, 2)
    for first, stop in bounds.tolist():
        part = video.part(first, stop)
        converted = replace(part, embeddings=unit_length(part.embeddings))
        yield Stretch(key, float(video.edges[first]), converted)


def _reach(embeddings: Floats, query: QueryFeatures, least: float) -> int:
    """Clips: whole margins, until the end of one no longer matches."""
    reach = _MARGIN_CLIPS
    while reach < min(len(embeddings), _MOST_CLIPS):
        if np.median(embeddings[reach - 4 : reach + 1] @ query.embedding) < least:
            break
        reach += _MARGIN_CLIPS
    return reach


class Montage:
    def __init__(self, stretches: Sequence[Stretch], query: QueryFeatures) -> None:
        real = [stretch.features for stretch in stretches]
        parts = [part for pair in zip(real, _spacers(real, query), strict=True) for part in pair]
        self._stretches, self._spans = stretches, between(_offsets(parts))[::2]
        self.video = joined(parts)

    def locate(self, span: Floats) -> tuple[Stretch, Floats] | None:
        """The stretch that has most of a span, and that part of the span within it."""
        shared = np.minimum(self._spans[:, 1], span[1]) - np.maximum(self._spans[:, 0], span[0])
        if shared[number := int(shared.argmax())] < 1e-3:
            return None
        stretch, own = self._stretches[number], self._spans[number]
        within = span.clip(*own) - own[0]
        # Times were rounded in the montage. An end on an edge is put back on it exactly.
        nearest = stretch.features.edges[np.abs(within[:, None] - stretch.features.edges).argmin(1)]
        return stretch, np.where(np.abs(nearest - within) < 1e-4, nearest, within)


def _by_chance(embedding: Floats, query: QueryFeatures, deviations: float = 0.0) -> float:
    """A picture's similarity to a query that has nothing to do with it."""
    if not len(query.references):
        return USUAL_LIKENESS + deviations * LIKENESS_SPREAD
    others = query.references @ embedding
    return float(others.mean() + deviations * others.std())


def _spacers(parts: Sequence[VideoFeatures], query: QueryFeatures) -> Iterator[VideoFeatures]:
    """Stills that do not match, or two short videos that match would be taken for one moment.

    Each lies near the mean picture, in a direction of its own, so it is like nothing round it.
    """
    mean = np.mean([part.embeddings.mean(axis=0) for part in parts], axis=0)
    directions = unit_length(np.random.default_rng(0).normal(size=(len(parts), len(mean))))
    steps, count = np.arange(0.25, _SPACER_EDGES[-1], 0.25), len(_SPACER_EDGES) - 1
    change = PictureChange(steps, *np.full((2, len(steps)), _CALM))
    times, audio = between(_SPACER_EDGES).mean(axis=1), parts[0].audio
    silence = None if audio is None else np.zeros((count, audio.shape[1]), audio.dtype)
    for still in unit_length(mean + _SPACER_SPREAD * directions):
        excess = float(still @ query.embedding) - _by_chance(still, query, _SPACER_DEVIATIONS)
        embeddings = np.tile(unit_length(still - max(excess, 0) * query.embedding), (count, 1))
        yield VideoFeatures(embeddings, times, _SPACER_EDGES, change, audio=silence)


def _offsets(parts: Sequence[VideoFeatures]) -> Floats:
    return np.append(0.0, np.cumsum([part.duration for part in parts]))


def joined(parts: Sequence[VideoFeatures]) -> VideoFeatures:
    """With a cut at each join."""
    offsets = _offsets(parts)
    placed, join = list(zip(parts, offsets[:-1], strict=True)), np.concatenate
    change = PictureChange(
        join([np.append(0.0, part.change.times) + offset for part, offset in placed])[1:],
        join([np.append(_CUT, part.change.whole) for part in parts])[1:],
        join([np.append(_CUT, part.change.local) for part in parts])[1:],
    )
    sounds = [part.audio for part in parts if part.audio is not None]
    return VideoFeatures(
        join([part.embeddings for part in parts]),
        join([part.times + offset for part, offset in placed]),
        np.append(join([part.edges[:-1] + offset for part, offset in placed]), offsets[-1]),
        change,
        audio=join(sounds) if sounds else None,
    )
