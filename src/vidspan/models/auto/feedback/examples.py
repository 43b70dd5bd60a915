"""What the accepted and the rejected spans of a sentence look like."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from vidspan.core.features import VideoFeatures
from vidspan.core.spans import Floats, as_spans, pairwise_iou
from vidspan.core.verdicts import Judged

_MAX_IMAGES = 256  # of each set, which bounds the time that any number of verdicts take
_RIDGE = 0.1  # of the images' total variance


@dataclass(frozen=True, eq=False)
class Look:
    """Some images, and the linear function that tells them from the rest of their videos."""

    images: Floats  # (images, dim)
    direction: Floats  # (dim,)
    offset: float
    usual_nearness: float  # the median in the rest of their videos; -1 if there is no rest

    @classmethod
    def fit(cls, images: Floats, others: Floats) -> Self | None:
        """A ridge regression, which gives the images 1 on average and the others 0."""
        if not len(images):
            return None
        images, others = _thinned(images), _thinned(others)
        if not len(others):
            return cls(images, direction=np.zeros(images.shape[1]), offset=0.0, usual_nearness=-1)
        centre = others.mean(axis=0)
        gap, spread = images.mean(axis=0) - centre, (others - centre) / np.sqrt(len(others))
        # Discounts the ways in which the others vary. This form solves for images, not dimensions.
        products = spread @ spread.T
        ridge = _RIDGE * (np.trace(products) + gap @ gap) + 1e-9
        shares = np.linalg.solve(products + ridge * np.eye(len(others)), spread @ gap)
        direction = gap - shares @ spread
        direction /= max(direction @ gap, 1e-9)
        return cls(
            images,
            direction=direction,
            offset=float(-centre @ direction),
            usual_nearness=float(np.median(_nearness(others, images))),
        )

    def nearness(self, images: Floats) -> Floats:
        """Each image's cosine similarity to the nearest of its own."""
        return _nearness(images, self.images)

    def likeness(self, images: Floats) -> Floats:
        return np.asarray(images @ self.direction + self.offset, np.float64)


@dataclass(frozen=True, eq=False)
class Examples:
    looks: dict[tuple[str, str], Look]  # by "accepted" or "rejected", and "frames" or "crops"
    lengths: Floats  # of the accepted spans, in seconds

    @classmethod
    def of(cls, judged: Iterable[tuple[VideoFeatures, Judged]]) -> Self:
        inside: dict[tuple[str, str], list[Floats]] = {}
        outside: dict[tuple[str, str], list[Floats]] = {}
        lengths = []
        for video, verdicts in judged:
            lengths += np.diff(verdicts.accepted)[:, 0].tolist()
            for verdict in ("accepted", "rejected"):
                spans = getattr(verdicts, verdict)
                views = {
                    "frames": (video.embeddings, _frames_in(video, spans)),
                    "crops": (video.regions.embeddings, _crops_in(video, spans)),
                }
                for view, (images, is_inside) in views.items():
                    if is_inside.any():
                        inside.setdefault((verdict, view), []).append(_thinned(images[is_inside]))
                        outside.setdefault((verdict, view), []).append(_thinned(images[~is_inside]))
        looks = {key: Look.fit(np.vstack(inside[key]), np.vstack(outside[key])) for key in inside}
        return cls({key: look for key, look in looks.items() if look}, np.array(lengths))

    def bear_on(self, video: VideoFeatures) -> bool:
        """Whether any of its images is as near to the examples as their own footage usually is.

        In other footage something is always the most alike, and would pass for a match.
        """
        images = {"frames": video.embeddings, "crops": video.regions.embeddings}
        return any(
            len(images[view]) and look.nearness(images[view]).max() >= look.usual_nearness
            for (_, view), look in self.looks.items()
        )


def _nearness(images: Floats, examples: Floats) -> Floats:
    return np.asarray((images @ examples.T).max(axis=1), np.float64)


def _frames_in(video: VideoFeatures, spans: Floats) -> NDArray[np.bool_]:
    is_inside = np.zeros(len(video.times), bool)
    for start, end in spans:
        is_inside |= (start <= video.times) & (video.times < end)
        is_inside[video.clips_during(np.full(2, (start + end) / 2))] = True  # for a short span
    return is_inside


def _crops_in(video: VideoFeatures, spans: Floats) -> NDArray[np.bool_]:
    """Those of the track whose times fit each span best."""
    regions = video.regions
    is_inside = np.zeros(len(regions.spans), bool)
    if len(regions.spans):
        numbers, extents = list(regions.extents), as_spans(list(regions.extents.values()))
        for span, fits in zip(spans, pairwise_iou(spans, extents), strict=True):
            is_during = (regions.spans[:, 0] < span[1]) & (regions.spans[:, 1] > span[0])
            is_inside |= is_during & (regions.tracks == numbers[fits.argmax()])
    return is_inside


def _thinned(images: Floats) -> Floats:
    return images[:: -(-len(images) // _MAX_IMAGES) or 1].astype(np.float32)
