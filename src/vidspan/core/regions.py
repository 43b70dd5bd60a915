"""The things that a still camera saw: their tracks, and crops along them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats, Indices
from vidspan.core.tracks import Sightings, Track


@dataclass(frozen=True, eq=False)
class Regions:
    """Each crop stands for its track during its span. Times are in seconds."""

    shots: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # where the camera is still
    spans: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # (crops, 2)
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))  # (crops, 4)
    tracks: Indices = field(default_factory=lambda: np.zeros(0, np.intp))  # (crops,)
    embeddings: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (crops, dim)
    kinds: Indices = field(default_factory=lambda: np.zeros(0, np.intp))  # (crops,)
    sightings: Sightings = field(default_factory=Sightings)

    @cached_property
    def ways(self) -> dict[int, Track]:
        """Each track by its number."""
        return self.sightings.by_track()

    @cached_property
    def extents(self) -> dict[int, tuple[float, float]]:
        """Each track's start and end, by its number."""
        extents = dict[int, tuple[float, float]]()
        for number, (start, end) in zip(self.tracks.tolist(), self.spans.tolist(), strict=True):
            first, last = extents.get(number, (start, end))
            extents[number] = min(first, start), max(last, end)
        return extents

    def with_crops(self, chosen: Indices | NDArray[np.bool_]) -> Self:
        return replace(
            self,
            spans=self.spans[chosen],
            boxes=self.boxes[chosen],
            tracks=self.tracks[chosen],
            embeddings=self.embeddings[chosen],
            kinds=self.kinds[chosen],
        )

    def during(self, start: float, end: float) -> Self:
        """The part between two times, with times from `start`."""
        shots, spans = (times.clip(start, end) - start for times in (self.shots, self.spans))
        part = replace(self, spans=spans).with_crops(spans[:, 1] > spans[:, 0])
        ways = {
            number: self.ways[number].shifted(-start).during(*extent)
            for number, extent in part.extents.items()
        }
        return replace(part, shots=shots[shots[:, 1] > shots[:, 0]], sightings=Sightings.of(ways))

    @classmethod
    def joined(cls, parts: Sequence[Self], offsets: Floats) -> Self:
        """Concatenates the parts, each of which starts at its offset. No track crosses a join."""
        shots = np.concatenate([part.shots + at for part, at in zip(parts, offsets, strict=True)])
        placed = [(part, at) for part, at in zip(parts, offsets, strict=True) if len(part.spans)]
        if not placed:
            return cls(shots)
        firsts = np.cumsum([0, *(part.tracks.max() + 1 for part, _ in placed[:-1])]).tolist()
        crops, ways = [], dict[int, Track]()
        for (part, at), first in zip(placed, firsts, strict=True):
            tracks = part.tracks + first
            crops.append((part.spans + at, part.boxes, tracks, part.embeddings, part.kinds))
            ways |= {number + first: part.ways[number].shifted(at) for number in part.extents}
        spans, boxes, tracks, embeddings, kinds = map(np.concatenate, zip(*crops, strict=True))
        return cls(shots, spans, boxes, tracks, embeddings, kinds, Sightings.of(ways))
