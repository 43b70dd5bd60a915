"""Synthesises training videos in which the wrong parts look like the right one."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from vidspan.core.features import QueryFeatures, l2_normalise
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets.example import Example
from vidspan.models.temporal_head.steps import Steps
from vidspan.training.augment import edits
from vidspan.training.augment.edits import log_uniform
from vidspan.training.augment.pool import MomentPool

_REPEATED = 0.25  # the share of videos that show the moment more than once


class Lookalike(NamedTuple):
    steps: Steps
    windows: Floats
    shift: Floats | None = None  # added to the query's embedding

    def query(self, original: QueryFeatures) -> QueryFeatures:
        if self.shift is None:
            return original
        return replace(original, embedding=l2_normalise(original.embedding + self.shift))


def neighbours(pool: MomentPool, example: Example, generator: Generator) -> Lookalike | None:
    """Joins the moment with those that look most like it."""
    answers = pool.answers(example)
    anchors = answers or pool.negatives(example, 1, generator)
    count = int(generator.integers(4, 16))
    if not anchors or not (pieces := pool.neighbours(example, anchors[0], count, generator)):
        return None
    is_answer = np.zeros(len(pieces), bool)
    repeats = generator.integers(2, 5) if generator.random() < _REPEATED else 1
    for slot in generator.integers(len(pieces), size=repeats if answers else 0):
        pieces[slot], is_answer[slot] = answers[generator.integers(len(answers))], True
    pieces = edits.varied(pieces, pool.drifts, generator)
    return Lookalike(Steps.concatenate(pieces), edits.true_spans(edits.ends_of(pieces), is_answer))


def one_topic(pool: MomentPool, example: Example, generator: Generator) -> Lookalike | None:
    """Blends the moment's look into all its neighbours, so that every part matches a little."""
    if not (video := neighbours(pool, example, generator)):
        return None
    frames, answers = video.steps.embeddings, pool.answers(example)
    topic = l2_normalise(frames.mean(axis=0) + sum(a.embeddings.mean(axis=0) for a in answers[:1]))
    share = generator.uniform(0.3, 0.75)
    noise = edits.drift(len(frames), 0.7, generator.uniform(0.1, 0.4), pool.drifts, generator)
    blended = l2_normalise(share * topic + (1 - share) * frames + noise)
    return video._replace(steps=replace(video.steps, embeddings=blended))


def own_span(pool: MomentPool, example: Example, generator: Generator) -> Lookalike | None:
    """Takes a few shots or seconds within the moment, and moves the query towards what they add."""
    if not (answers := pool.answers(example)):
        return None
    steps = edits.change_speed(answers[0], log_uniform(1, 8, generator), pool.drifts, generator)
    bounds = np.append(steps.shots if len(steps.shots) > 2 else np.arange(len(steps)), len(steps))
    if len(bounds) < 3:
        return None
    length = int(log_uniform(1, len(bounds) / 2 + 0.5, generator))
    at = generator.integers(len(bounds) - length)
    first, stop = bounds[[at, at + length]]
    added = steps.embeddings[first:stop].mean(axis=0) - steps.embeddings.mean(axis=0)
    shift = generator.uniform(0.02, 0.12) * l2_normalise(added)
    return Lookalike(steps, as_spans(steps.edges[[first, stop]]), shift)


def stills(pool: MomentPool, example: Example, generator: Generator) -> Lookalike | None:
    """Shows single frames for seconds or for an hour, as slides and idle cameras do."""
    if not (others := pool.negatives(example, int(generator.integers(1, 6)), generator)):
        return None
    answers, count = pool.answers(example)[:1], int(generator.integers(2, 30))
    frames = Steps.concatenate(
        [piece[generator.integers(len(piece), size=1)] for piece in answers + others]
    )
    shown = generator.integers(len(frames), size=count)
    shown = shown[np.diff(shown, prepend=-1) != 0]
    seconds = np.array([log_uniform(2, 1000, generator) for _ in range(len(frames))])[shown]
    count = len(shown)
    steps = replace(frames[shown], seconds=seconds, cuts=np.ones(count), motion=np.zeros(count))
    return Lookalike(steps, edits.true_spans(steps.edges, shown < len(answers)))


KINDS: dict[str, Callable[[MomentPool, Example, Generator], Lookalike | None]] = {
    kind.__name__: kind for kind in (neighbours, one_topic, own_span, stills)
}
