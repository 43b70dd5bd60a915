"""Spans that a sentence's examples suggest, beside the model's own, with their evidence.

Stored scorers depend on every line here: a change needs a new version in `auto.evidence`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures
from vidspan.core.probability import logit
from vidspan.core.spans import Floats, Indices, as_spans, pairwise_iou
from vidspan.core.verdicts import Judged
from vidspan.models.auto.feedback.examples import Examples
from vidspan.models.auto.proposers import place_count
from vidspan.models.auto.step_curve import Named, StepCurve, sides
from vidspan.models.grounder import NO_TRACK, Grounding

FIRST_LEAD = "first.lead"
# These set how much is proposed, and decide no score.
_HEIGHTS = (0.15, 0.35, 0.55, 0.75)
_MIN_SECONDS = 0.2


class Proposals(NamedTuple):
    spans: Floats
    tracks: Indices
    evidence: dict[str, Floats]


def moment_count(video: VideoFeatures) -> int:
    """How many of the model's own moments are looked at again, whatever the page's size."""
    return 8 * place_count(video.duration)


def propose(
    video: VideoFeatures,
    query: QueryFeatures,
    first: Grounding,
    threshold: float,
    examples: Examples,
    judged: Judged,
) -> Proposals:
    """`first` is what the model found with the sentence alone, and `threshold` is the model's."""
    curves = dict(_curves(video, examples))
    saliency = StepCurve(video.edges, np.asarray(first.saliency, np.float64))
    spans, tracks = _spans(video, first, [saliency, *_of_accepted(curves)], examples.lengths)
    if query.is_about_tracks:
        spans, tracks = spans[tracks != NO_TRACK], tracks[tracks != NO_TRACK]
    is_open = ~judged.settles(spans, tracks != NO_TRACK)
    spans, tracks = spans[is_open], tracks[is_open]
    if not len(spans):
        return Proposals(spans, tracks, {})

    groups = {
        "first": _first(first, threshold, spans, tracks),
        "saliency": _contrast(saliency, spans),
        "sentence": _sentence(query, examples),
        "length": _length(spans, examples.lengths),
        "judged": _beside_verdicts(spans, judged),
        "own": _own_track(video, examples, tracks),
        **{name: _level_and_contrast(curve, spans) for name, curve in curves.items()},
    }
    evidence: dict[str, Floats] = {
        f"{group}.{name}": np.full(len(spans), values, np.float64)
        for group, named in groups.items()
        for name, values in named
    }
    return Proposals(spans, tracks, evidence)


def _curves(video: VideoFeatures, examples: Examples) -> Iterator[tuple[str, StepCurve]]:
    for (verdict, view), look in examples.looks.items():
        for name, measure in (("near", look.nearness), ("like", look.likeness)):
            if view == "frames":
                yield f"{name}_{verdict}_frames", StepCurve(video.edges, measure(video.embeddings))
            elif len(crops := video.regions.embeddings):
                yield f"{name}_{verdict}_crops", _best_crop(video, measure(crops))


def _best_crop(video: VideoFeatures, values: Floats) -> StepCurve:
    """The highest value of a crop at each time, and with no crop the lowest of all."""
    edges = np.unique(np.r_[0.0, video.regions.spans.ravel(), video.duration])
    best = np.full(len(edges) - 1, values.min())
    for (first, stop), value in zip(
        np.searchsorted(edges, video.regions.spans), values, strict=True
    ):
        best[first:stop] = np.maximum(best[first:stop], value)
    return StepCurve(edges, best)


def _of_accepted(curves: dict[str, StepCurve]) -> list[StepCurve]:
    return [curve for name, curve in curves.items() if "accepted" in name]


def _spans(
    video: VideoFeatures, first: Grounding, curves: list[StepCurve], lengths: Floats
) -> tuple[Floats, Indices]:
    count = 4 * place_count(video.duration)
    own_tracks = np.array([first.track(number) for number in range(len(first.spans))], np.intp)
    scenes = [first.spans[own_tracks == NO_TRACK]]
    for curve in curves:
        scenes += [curve.best_runs(curve.at_height(height), count) for height in _HEIGHTS]
        if len(lengths):
            scenes.append(_best_windows(curve, float(np.median(lengths)), count))
    spans = np.unique(np.vstack(scenes).round(6).clip(0, video.duration), axis=0)
    spans = spans[np.diff(spans)[:, 0] >= min(_MIN_SECONDS, video.duration / 2)]
    extents = video.regions.extents
    things = as_spans(list(extents.values())).round(6).clip(0, video.duration)
    return np.vstack([spans, things]), np.array([NO_TRACK] * len(spans) + list(extents), np.intp)


def _best_windows(curve: StepCurve, seconds: float, count: int) -> Floats:
    """Spans of one length, at the peaks of their means."""
    starts = np.arange(0, max(curve.edges[-1] - seconds, 0) + 1e-6, max(seconds / 4, _MIN_SECONDS))
    windows = np.column_stack([starts, starts + seconds])
    means = curve.mean(windows)
    padded = np.pad(means, 1, constant_values=-np.inf)
    peaks = np.flatnonzero((means > padded[:-2]) & (means >= padded[2:]))
    return windows[peaks[np.argsort(-means[peaks], kind="stable")[:count]]]


def _first(first: Grounding, threshold: float, spans: Floats, tracks: Indices) -> Named:
    """How the model scored the moment that is most like each span, against its threshold."""
    leads = logit(first.scores) - logit(np.array(threshold))
    overlaps = pairwise_iou(spans, first.spans)
    if first.tracks is not None:  # two things may be in view for the same time
        overlaps += 1e-3 * (tracks[:, None] == first.tracks) * (overlaps > 0)
    best_overlap = overlaps.max(axis=1)
    lead = np.where(best_overlap > 0, leads[overlaps.argmax(axis=1)], leads.min())
    yield "lead", lead
    yield "iou", best_overlap
    yield "is_same", (best_overlap > 0.999).astype(float)
    yield "lead_less_best", lead - leads.max()
    yield "score_here", (overlaps**2 * first.scores).max(axis=1)


def _sentence(query: QueryFeatures, examples: Examples) -> Named:
    """Whether the encoder knows the sentence: if not, its accepted spans do not match it."""
    for (verdict, view), look in examples.looks.items():
        cosines = look.images @ query.embedding
        yield f"{verdict}_{view}", float(cosines.max() - (look.images @ query.references.T).mean())
        size = float(np.linalg.norm(look.direction))
        yield f"towards_{verdict}_{view}", float(look.direction @ query.embedding / max(size, 1e-9))
        yield f"log_gap_{verdict}_{view}", float(-np.log(size)) if size else np.nan


def _length(spans: Floats, lengths: Floats) -> Named:
    seconds = np.log(np.diff(spans)[:, 0].clip(min=1e-3))
    yield "log", seconds
    yield "examples", float(np.log1p(len(lengths)))
    if len(lengths):
        yield "longer", seconds - np.log(np.median(lengths))
        yield "misfit", np.abs(seconds[:, None] - np.log(lengths)).min(axis=1)


def _beside_verdicts(spans: Floats, judged: Judged) -> Named:
    """A span's neighbours look like it whatever they show, so their likeness says less."""
    for verdict, others in (("accepted", judged.accepted), ("rejected", judged.rejected)):
        if len(others):
            apart = np.maximum(spans[:, None, 0] - others[:, 1], others[:, 0] - spans[:, None, 1])
            yield f"from_{verdict}", np.arcsinh(apart.min(axis=1))


def _own_track(video: VideoFeatures, examples: Examples, tracks: Indices) -> Named:
    """How alike a proposal's own thing is. NaN for a whole scene."""
    yield "is_one", (tracks != NO_TRACK).astype(float)
    regions = video.regions
    for (verdict, view), look in examples.looks.items():
        if view == "crops" and len(regions.spans):
            crop_counts = np.bincount(regions.tracks).clip(min=1)
            for name, measure in (("near", look.nearness), ("like", look.likeness)):
                means = np.bincount(regions.tracks, measure(regions.embeddings)) / crop_counts
                yield f"{name}_{verdict}", np.where(tracks == NO_TRACK, np.nan, means[tracks])


def _level_and_contrast(curve: StepCurve, spans: Floats) -> Named:
    yield "mean", curve.mean(spans)
    yield "max", curve.max(spans)
    yield "average", curve.average
    yield from _contrast(curve, spans)


def _contrast(curve: StepCurve, spans: Floats) -> Named:
    mean, spread = curve.mean(spans), curve.values.std() + 1e-3
    lower, higher = np.sort(sides(curve, spans), axis=0)
    yield "z_score", (mean - curve.average) / spread
    yield "max_z_score", (curve.max(spans) - curve.average) / spread
    yield "above_both_sides", (mean - higher) / spread
    yield "above_one_side", (mean - lower) / spread
