"""Synthesises new training videos by splicing labelled moments together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
from numpy.random import Generator

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats, as_spans
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.models.temporal_head.steps import Steps
from vidspan.training.augment import edits
from vidspan.training.augment.edits import log_uniform
from vidspan.training.augment.pool import MomentPool

# Each kind of remix, and its share.
_KINDS = {"plain": 0.3, "long": 0.06, "varied": 0.2, "brief": 0.13, "few": 0.05}
_KINDS |= {"one shot": 0.06, "alone": 0.2}
_PIECES = {"long": (25, 45), "brief": (3, 12), "few": (2, 3), "one shot": (2, 6), "alone": (1, 1)}
_FILLED = 0.12  # the share of lone shots that are labelled from start to end
_REPEATED = 0.15  # the share of remixes that show the moment more than once
_EVERY_SECOND, _WITHOUT_CHANGE = 0.12, 0.06  # as at the best quality, and in third-party features
_JITTER_SECONDS = 2.0


class Remixer:
    def __init__(self, footage: ExampleFeatures, examples: Sequence[Example]) -> None:
        self._footage, self.pool = footage, MomentPool(footage, examples)
        self._drifts = self.pool.drifts

    def remix(self, example: Example, generator: Generator) -> tuple[Steps, Floats] | None:
        """Returns a new video and its true windows, or None if there are no pieces for one."""
        kind = generator.choice(list(_KINDS), p=list(_KINDS.values()))
        fewest, most = _PIECES.get(kind, (5, 12))
        pieces = self.pool.negatives(example, int(generator.integers(fewest, most + 1)), generator)
        if not pieces:
            return None
        is_answer = np.zeros(len(pieces), bool)
        if answers := self.pool.answers(example):
            repeats = generator.integers(2, 4) if generator.random() < _REPEATED else 1
            for slot in generator.integers(len(pieces), size=1 if kind == "one shot" else repeats):
                pieces[slot] = answers[generator.integers(len(answers))]
                is_answer[slot] = True

        if kind == "alone":
            return self._alone(example, pieces[0], generator)
        if kind == "brief":
            longest = generator.uniform(2, 6)
            lengths = longest * generator.uniform(0.4, 1, len(pieces))
            pieces = list(map(edits.random_crop, pieces, lengths, repeat(generator)))
        elif kind in ("varied", "few"):
            pieces = edits.varied(pieces, self._drifts, generator)
        elif kind == "one shot":
            pieces = [edits.with_duration(p, edits.action_seconds(generator)) for p in pieces]
        ends = edits.ends_of(pieces)

        if kind == "one shot":
            scene = self._scene(example, [pieces[i] for i in np.flatnonzero(is_answer)], generator)
            distractors = self.pool.negatives(example, int(generator.integers(2, 7)), generator)
            steps = edits.in_one_shot(pieces, scene, distractors, self._drifts, generator)
            ends[1:-1] = _jitter(ends, generator)
        else:
            steps = Steps.concatenate(pieces)
        return self._vary_sampling(steps, generator), edits.true_spans(ends, is_answer)

    def _alone(self, example: Example, steps: Steps, generator: Generator) -> tuple[Steps, Floats]:
        """Makes a video of one scene, labelled as a whole or where it matches the query best.

        Both use real footage, as a network learns to spot the artefacts of generated footage.
        """
        if generator.random() < 0.7:
            is_one_shot = len(steps.shots) == 1
            factor = generator.uniform(1, 3) if is_one_shot else log_uniform(0.3, 2, generator)
            retimed = replace(steps, seconds=steps.seconds * factor)
            steps = edits.sampled_every(retimed, generator.uniform(2, 6), self._drifts, generator)
        steps = self._vary_sampling(steps, generator)
        if not self.pool.answers(example):
            return steps, as_spans([])
        query = self._footage.query(example).embedding
        if len(steps.shots) > 1:
            return edits.with_best_shots(steps, query, generator)
        if generator.random() < _FILLED:
            return steps, as_spans(steps.edges[[0, -1]])
        return edits.with_best_action(steps, query, generator)

    def _scene(self, example: Example, answers: list[Steps], generator: Generator) -> Floats:
        """Draws a background embedding. An event's scene usually resembles it throughout."""
        pieces = (self.pool.negatives(example, 1, generator) or answers)[:1] + answers[:1]
        frames = [piece.embeddings[generator.integers(len(piece))] for piece in pieces]
        share = generator.uniform(0.3, 1.0)
        if not frames:
            return np.asarray(self._drifts[0])
        return l2_normalise(share * frames[-1] + (1 - share) * frames[0])

    def _vary_sampling(self, steps: Steps, generator: Generator) -> Steps:
        draw = generator.random()
        if draw < _EVERY_SECOND + _WITHOUT_CHANGE and steps.seconds.sum() < 300:
            steps = edits.sampled_every(steps, 1.0, self._drifts, generator)
        if draw < _WITHOUT_CHANGE:
            steps = replace(steps, cuts=np.zeros(len(steps)), motion=np.full(len(steps), np.nan))
        return steps


def _jitter(ends: Floats, generator: Generator) -> Floats:
    """Shifts the inner ends: without a cut, labels do not start where the frames change."""
    lengths = np.diff(ends)
    shifts = generator.normal(0, _JITTER_SECONDS, len(lengths) - 1)
    inner: Floats = ends[1:-1] + shifts.clip(-0.4 * lengths[:-1], 0.4 * lengths[1:])
    return inner
