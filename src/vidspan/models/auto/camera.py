"""Events in front of a still camera: things that come and go, and the empty scene between them."""

from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures, VideoFeatures, l2_normalise
from vidspan.core.regions import Regions
from vidspan.core.spans import Floats, Indices, gaps
from vidspan.models.auto import evidence
from vidspan.models.auto.rivals import COUNTED, Rivals
from vidspan.models.auto.words import Words, parse
from vidspan.models.embedding_stats import EmbeddingStats

_MOSTLY = 0.6  # of a shot
_LONG_SHOT_SECONDS = 45.0
_JOIN_SECONDS = 0.6  # a shorter gap is a detection that failed
_MIN_EMPTY_SECONDS = 1.0
_FULL_COVERAGE = 2 / 3
_SAME_COSINE, _LOOKALIKE_COSINE = 0.97, 0.04  # so much further from the best event, 1/e as alike
# In units of `evidence.relevance`.
_TOLERANCE = 0.25  # by which a rival description may win
_PER_CONFLICT = 2.0  # for each unit that it wins by beyond that
_WITHIN_EVENT = 1.75  # below an event's best part, past which the thing has gone or changed
_EMPTY_BONUS = 1.0  # the background model vouches for emptiness
_SCENE_MARGIN = 1.0  # by which the empty scene must beat every event to be the answer itself


class Event(NamedTuple):
    start: float
    end: float
    relevance: float
    box: Floats | None = None  # round all its crops


def event_shots(regions: Regions) -> Floats:
    """The still shots in which things come and go. In the others one subject acts throughout."""
    return regions.shots[[_has_events(regions.during(*shot)) for shot in regions.shots]]


def _has_events(shot: Regions) -> bool:
    if not len(shot.spans):
        return False
    duration = shot.shots[0, 1]
    if duration < _LONG_SHOT_SECONDS:
        return bool(np.diff(gaps(shot.spans, 0, duration)).sum() > (1 - _MOSTLY) * duration)
    return bool(np.bincount(shot.tracks, np.diff(shot.spans)[:, 0]).max() < _MOSTLY * duration)


def find_events(
    video: VideoFeatures, shot: Floats, query: QueryFeatures, rivals: Rivals, stats: EmbeddingStats
) -> list[Event]:
    """Returns the candidates in one of the `event_shots`, however badly they match."""
    regions, (start, end) = video.regions.during(*shot), shot.tolist()
    spans, scene = regions.spans + start, _empty_scene(video, regions.spans + start, shot)
    crops = _along_tracks(regions, evidence.relevance(regions.embeddings, query, stats))
    of_scene, words = float(evidence.relevance(scene, query, stats)[0]), parse(query.text)

    if words.is_negated or (words.says_empty and of_scene >= crops.max() - _SCENE_MARGIN / 2):
        if subjects := words.claims.get("subject"):  # "no cars" allows pedestrians
            margins = rivals.margins(regions.embeddings, "subject", subjects) / evidence.UNIT
            spans = spans[_along_tracks(regions, margins) > -_SCENE_MARGIN]
        empty = [(a, b) for a, b in gaps(spans, start, end) if b - a >= _MIN_EMPTY_SECONDS]
        return [Event(a, b, of_scene + _EMPTY_BONUS) for a, b in empty]

    frames = video.embeddings[np.searchsorted(video.edges[1:-1], spans.mean(axis=1))]
    crops += _along_tracks(regions, _conflict(regions.embeddings, frames, words, rivals))
    of_scene += _conflict(scene, scene, words, rivals)[0] - _SCENE_MARGIN
    parts = [
        episode[part]
        for episode in _episodes(spans)
        for part in _best_parts(spans[episode], crops[episode])
    ]
    values = np.array([(crops[part].max() + crops[part].mean()) / 2 for part in parts])
    if of_scene > values.max():  # the query is about the place, whatever passes through it
        return [Event(start, end, of_scene)]
    looks = l2_normalise(np.array([regions.embeddings[part].sum(axis=0) for part in parts]))
    return [
        Event(spans[part].min(), spans[part].max(), value, _around(regions.boxes[part]))
        for part, value in zip(parts, _with_recurrences(values, looks), strict=True)
    ]


def _empty_scene(video: VideoFeatures, spans: Floats, shot: Floats) -> Floats:
    """(1, dim): the mean of the shot's frames without foreground, or else of all its frames."""
    times = video.times
    in_shot = (shot[0] <= times) & (times < shot[1])
    in_shot[np.abs(times - shot.mean()).argmin()] = True
    is_empty = in_shot & (np.searchsorted(gaps(spans, *shot).ravel(), times, "right") % 2 == 1)
    return l2_normalise(video.embeddings[is_empty if is_empty.any() else in_shot].mean(0)[None])


def _conflict(crops: Floats, frames: Floats, words: Words, rivals: Rivals) -> Floats:
    """What each crop loses for contradicting the query's single words: 0 or less."""
    total = np.zeros(len(crops))
    for family, claimed in words.claims.items():
        margins = rivals.margins(crops, family, claimed) / evidence.UNIT
        if family in COUNTED:  # things that are apart have a crop each
            margins = np.maximum(margins, rivals.margins(frames, family, claimed) / evidence.UNIT)
        total += _PER_CONFLICT * np.minimum(margins + _TOLERANCE, 0)
    # A long sentence may be mostly about something other than its claims.
    return total * min(words.coverage / _FULL_COVERAGE, 1.0)


def _along_tracks(regions: Regions, values: Floats) -> Floats:
    """Averages each crop's value with those of its track's previous and next crop."""
    order = np.argsort(regions.tracks, kind="stable")
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(regions.tracks[order]) == 0]
    total, weight = 2 * values, np.full(len(values), 2.0)
    for here, there in (pairs.T, pairs.T[::-1]):
        total[here] += values[there]
        weight[here] += 1
    return np.asarray(total / weight)


def _episodes(spans: Floats) -> list[Indices]:
    """Groups the spans that overlap or nearly touch."""
    order = np.argsort(spans[:, 0], kind="stable")
    reach = np.maximum.accumulate(spans[order, 1])
    return np.split(order, 1 + np.flatnonzero(spans[order[1:], 0] - reach[:-1] > _JOIN_SECONDS))


def _best_parts(spans: Floats, relevance: Floats) -> list[Indices]:
    """Splits an episode where none of its crops comes near to the best one."""
    matching = np.flatnonzero(relevance >= relevance.max() - _WITHIN_EVENT)
    return [matching[episode] for episode in _episodes(spans[matching])]


def _with_recurrences(relevance: Floats, embeddings: Floats) -> Floats:
    """Raises the events that look like the best one, as they are probably the same thing."""
    cosines = embeddings @ embeddings[relevance.argmax()]
    likeness = np.exp(np.minimum(cosines - _SAME_COSINE, 0) / _LOOKALIKE_COSINE)
    return np.asarray(relevance + likeness * (relevance.max() - relevance))


def _around(boxes: Floats) -> Floats:
    return np.append(boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0))
