"""Named evidence for each proposal. A name starts with its group, which a fit can leave out.

Stored scorers depend on every line here: a change needs a new `VERSION`.
"""

import numpy as np

from vidspan.core.spans import Floats, Indices, pairwise_iou
from vidspan.models.auto import camera_evidence
from vidspan.models.auto.matches import Matches
from vidspan.models.auto.reading import Reading
from vidspan.models.auto.step_curve import Named, StepCurve, level, shares, sides
from vidspan.models.grounder import Grounding

VERSION = 3
_FLAT = 0.05  # added to a curve's spread, so that a flat curve's noise is not magnified


def evidence_for(
    spans: Floats, tracks: Indices, matches: Matches, network: Grounding | None = None
) -> dict[str, Floats]:
    """Each name has a value for each span. Only a still camera has the last three groups."""
    reading = matches.reading
    groups = {
        "similarity": level(matches.similarity, spans),
        "contrast": _contrast(matches.relevance, spans),
        "network": _network(network, matches.video.edges, spans) if network else iter(()),
        "sentence": _sentence(reading, spans),
        "chance": _chance(matches),
        "camera": camera_evidence.of_crops(matches, reading, spans),
        "track": camera_evidence.of_own_track(matches, reading, spans, tracks),
        "kind": camera_evidence.of_kinds(matches.footage.camera, reading, spans),
    }
    return {
        f"{group}.{name}": np.full(len(spans), values)
        for group, named in groups.items()
        for name, values in named
    }


def _contrast(curve: StepCurve, spans: Floats) -> Named:
    """How a span stands out from its surroundings, and from its whole video."""
    yield from level(curve, spans)
    mean, best, spread = curve.mean(spans), curve.values.max(), curve.values.std() + _FLAT
    yield "max_less_best", curve.max(spans) - best
    yield "min_less_best", curve.min(spans) - best
    yield "above_average", mean - curve.average
    yield "z_score", (mean - curve.average) / spread
    yield "best", best
    yield "average", curve.average
    yield "spread", spread

    before, after = sides(curve, spans)
    yield "above_both_sides", mean - np.maximum(before, after)
    yield "above_one_side", mean - np.minimum(before, after)
    yield from shares(curve, spans)


def _network(found: Grounding, edges: Floats, spans: Floats) -> Named:
    saliency = np.arcsinh(found.saliency, dtype=np.float64)  # as logits have long tails
    yield from _contrast(StepCurve(edges, saliency), spans)
    overlaps, scores = pairwise_iou(spans, found.spans), found.scores
    yield "iou_with_first", overlaps[:, 0]
    yield "best_iou", overlaps.max(axis=1)
    yield "score_nearby", (overlaps * scores).max(axis=1)
    yield "score_here", (overlaps**3 * scores).max(axis=1)
    yield "first_score", scores[0]


def _sentence(reading: Reading, spans: Floats) -> Named:
    surplus = np.log(np.diff(spans)[:, 0]) - reading.log_length
    yield "log_length", reading.log_length
    yield "bare", reading.bare
    yield "looks", reading.looks
    yield "longer", surplus
    yield "misfit", np.abs(surplus)


def _chance(matches: Matches) -> Named:
    """How well this query matches other footage, which tells a broad query from a narrow one."""
    yield "mean", float(matches.query_chance.mean)
    yield "spread", float(matches.query_chance.spread)
    yield "typicality", float(matches.query_chance.typicality)
