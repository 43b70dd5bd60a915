"""The evidence that a still camera adds. As in `evidence`, a change needs a new version."""

import numpy as np
from numpy.typing import NDArray

from vidspan.core.spans import Floats, Indices
from vidspan.core.tracks import Kind
from vidspan.models.auto.footage import Camera
from vidspan.models.auto.matches import Matches
from vidspan.models.auto.overlaps import best_iou
from vidspan.models.auto.reading import COUNTS, SUBJECTS, Reading
from vidspan.models.auto.step_curve import Named, StepCurve, level, shares
from vidspan.models.grounder import NO_TRACK


def of_crops(matches: Matches, reading: Reading, spans: Floats) -> Named:
    """How the best crop at each time matches, and how a span lies among events and lulls."""
    if len(lulls := matches.footage.lulls):
        yield "is_lull", (is_lull := best_iou(spans, lulls))
        yield "is_wanted_lull", reading.absence * is_lull
    if (camera := matches.footage.camera) is None:
        return
    crops, best = camera.best_crop(matches.crops), matches.crops.max()
    busy = StepCurve(camera.crowd.edges, camera.crowd.values.clip(max=1))
    yield "is_still", 1.0
    yield from level(crops, spans)
    yield "max_less_best", crops.max(spans) - best
    yield "best", best
    yield "best_less_frames", best - matches.relevance.values.max()
    yield from shares(crops, spans)
    yield "crowd", camera.crowd.mean(spans)
    yield "busy", busy.mean(spans)
    yield "busy_overall", busy.average
    yield "is_event", best_iou(spans, camera.events)
    yield "is_track", (is_track := best_iou(spans, camera.tracks))
    yield "is_track_and_no_action", (reading.bare + reading.looks) * is_track


def of_own_track(matches: Matches, reading: Reading, spans: Floats, tracks: Indices) -> Named:
    """What a proposal's own thing is, and how that alone matches. NaN for a whole scene."""
    if (camera := matches.footage.camera) is None:
        return
    places = np.searchsorted(camera.numbers, tracks)

    def own(values: Floats) -> Floats:
        return np.where(tracks == NO_TRACK, np.nan, values[places])

    means, maxima = camera.by_track(matches.crops)
    yield "is_one", (tracks != NO_TRACK).astype(float)
    yield "is_one_and_no_action", (reading.bare + reading.looks) * (tracks != NO_TRACK)
    yield "mean_less_best", own(means) - means.max()
    yield "max_less_best", own(maxima) - maxima.max()
    yield "max_less_others", own(maxima) - camera.best_crop(matches.crops).max(spans)
    yield "mean_less_frames", own(means) - matches.relevance.values.max()
    yield "log_travel", own(np.log(camera.travels + 0.1))
    if camera.knows_kinds:
        is_kind = camera.kinds[:, None] == SUBJECTS
        yield "is_subject", own(is_kind @ reading.subjects)
        yield "is_all_that_is_asked", reading.bare * own(is_kind @ reading.subjects)
        yield "is_another_kind", own(is_kind.any(axis=1) * (~is_kind @ reading.subjects))
        yield "has_no_kind", own((camera.kinds == Kind.OTHER).astype(float))


def of_kinds(camera: Camera | None, reading: Reading, spans: Floats) -> Named:
    """Whether what the sentence is about is in view, and as many of it as it says."""
    if camera is None or not camera.knows_kinds:
        return
    counts = [camera.count_of(kind) for kind in SUBJECTS]
    in_view = np.column_stack([_share(count, count.values > 0, spans) for count in counts])
    yield "subject_in_view", in_view @ reading.subjects
    yield "subject_missing", (1 - in_view) @ reading.subjects
    yield "subject_never_seen", float(~np.isin(SUBJECTS, camera.kinds) @ reading.subjects)
    yield "is_visit", reading.subjects.max() * best_iou(spans, camera.visits(reading.subject))

    count = camera.count_of(reading.subject)
    capped = count.values.clip(max=COUNTS[-1])
    as_many = np.column_stack([_share(count, capped == n, spans) for n in COUNTS])
    is_run = np.column_stack([best_iou(spans, camera.visits(reading.subject, n)) for n in COUNTS])
    yield "count_right", as_many @ reading.counts
    yield "count_wrong", (1 - as_many) @ reading.counts
    yield "is_run_of_count", is_run @ reading.counts


def _share(curve: StepCurve, is_true: NDArray[np.bool_], spans: Floats) -> Floats:
    return StepCurve(curve.edges, is_true.astype(float)).mean(spans)
