"""What a still camera saw in front of its background."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from vidspan.core.spans import Floats, Indices

Box = tuple[float, float, float, float]  # left, top, right and bottom, in fractions of the frame


@dataclass(frozen=True, eq=False)
class Regions:
    """Crops along the tracks of things in the foreground. Times are in seconds."""

    shots: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # where the camera is still
    spans: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # (crops, 2)
    # (crops, 4): left, top, right and bottom, in fractions of the upright frame
    boxes: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    tracks: Indices = field(default_factory=lambda: np.zeros(0, np.intp))  # (crops,)
    embeddings: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # (crops, dim)

    def during(self, start: float, end: float) -> Self:
        """The part between two times, with times from `start`."""
        shots, spans = (times.clip(start, end) - start for times in (self.shots, self.spans))
        kept = np.flatnonzero(spans[:, 1] > spans[:, 0])
        crops = spans[kept], self.boxes[kept], self.tracks[kept], self.embeddings[kept]
        return type(self)(shots[shots[:, 1] > shots[:, 0]], *crops)

    @classmethod
    def joined(cls, parts: Sequence[Self], offsets: Floats) -> Self:
        """Concatenates the parts, each of which starts at its offset."""
        shots = np.concatenate([part.shots + at for part, at in zip(parts, offsets, strict=True)])
        placed = [(part, at) for part, at in zip(parts, offsets, strict=True) if len(part.spans)]
        if not placed:
            return cls(shots)
        firsts = np.cumsum([0, *(part.tracks.max() + 1 for part, _ in placed[:-1])])
        crops = [
            (part.spans + at, part.boxes, part.tracks + first, part.embeddings)
            for (part, at), first in zip(placed, firsts, strict=True)
        ]
        return cls(shots, *map(np.concatenate, zip(*crops, strict=True)))
