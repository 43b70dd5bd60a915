"""Synthesises new training videos by splicing labelled moments together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
from numpy.random import Generator

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats, as_spans, between
from vidspan.datasets.example import Example, ExampleFeatures
from vidspan.models.temporal_head.steps import Steps
from vidspan.training.augment import edits
from vidspan.training.augment.edits import log_uniform

_Moment = tuple[str, float, float]  # a video, a start and an end

# Each kind of remix, and its share.
_KINDS = {"plain": 0.3, "long": 0.06, "varied": 0.2, "brief": 0.13, "few": 0.05}
_KINDS |= {"one shot": 0.06, "alone": 0.2}
_PIECES = {"long": (25, 45), "brief": (3, 12), "few": (2, 3), "one shot": (2, 6), "alone": (1, 1)}
_FILLED = 0.12  # the share of lone shots that are labelled from start to end
_REPEATED = 0.15  # the share of remixes that show the moment more than once
_EVERY_SECOND, _WITHOUT_CHANGE = 0.12, 0.06  # as at the best quality, and in third-party features
_CLEAR_CUT = 1.5
_JITTER_SECONDS = 2.0


class Remixer:
    def __init__(self, footage: ExampleFeatures, examples: Sequence[Example]) -> None:
        self._footage = footage
        self._pieces: dict[_Moment, Steps] = {}
        self._answers = defaultdict[str, set[_Moment]](set)
        videos: dict[str, Steps] = {}
        for example in examples:
            video = footage.video(example)
            if example.video not in videos:
                videos[example.video] = Steps.from_clips(video)
            for moment in _moments(example):
                self._answers[example.query].add(moment)
                if moment not in self._pieces:
                    self._pieces[moment] = _piece(videos[example.video], video.times, *moment[1:])
        self._moments = list(self._pieces)
        changes = [np.diff(s.embeddings, axis=0)[s.cuts[1:] == 0] for s in videos.values()]
        no_change = np.zeros_like(next(iter(videos.values())).embeddings[:1])
        self._drifts = l2_normalise(np.concatenate([no_change, *changes]))

    def remix(self, example: Example, generator: Generator) -> tuple[Steps, Floats] | None:
        """Returns a new video and its true windows, or None if there are no pieces for one."""
        kind = generator.choice(list(_KINDS), p=list(_KINDS.values()))
        fewest, most = _PIECES.get(kind, (5, 12))
        pieces = self._negatives(example, int(generator.integers(fewest, most + 1)), generator)
        if not pieces:
            return None
        is_answer = np.zeros(len(pieces), bool)
        if moments := _moments(example):
            repeats = generator.integers(2, 4) if generator.random() < _REPEATED else 1
            for slot in generator.integers(len(pieces), size=1 if kind == "one shot" else repeats):
                pieces[slot] = self._pieces[moments[generator.integers(len(moments))]]
                is_answer[slot] = True

        if kind == "alone":
            return self._alone(example, pieces[0], generator)
        if kind == "brief":
            longest = generator.uniform(2, 6)
            lengths = longest * generator.uniform(0.4, 1, len(pieces))
            pieces = list(map(edits.random_crop, pieces, lengths, repeat(generator)))
        elif kind in ("varied", "few"):
            pieces = self._varied(pieces, generator)
        elif kind == "one shot":
            pieces = [edits.with_duration(p, edits.action_seconds(generator)) for p in pieces]
        ends = np.append(0.0, np.cumsum([piece.seconds.sum() for piece in pieces]))

        if kind == "one shot":
            scene = self._scene(example, [pieces[i] for i in np.flatnonzero(is_answer)], generator)
            distractors = self._negatives(example, int(generator.integers(2, 7)), generator)
            steps = edits.in_one_shot(pieces, scene, distractors, self._drifts, generator)
            ends[1:-1] = _jitter(ends, generator)
        else:
            steps = Steps.concatenate(pieces)
        return self._vary_sampling(steps, generator), _true_spans(between(ends), is_answer)

    def _negatives(self, example: Example, count: int, generator: Generator) -> list[Steps]:
        """Draws moments that the query is not known to describe."""
        answers = self._answers[example.query]
        drawn = generator.choice(len(self._moments), min(count, len(self._moments)), replace=False)
        others = (self._moments[index] for index in drawn)
        return [self._pieces[m] for m in others if not any(_overlap(m, a) for a in answers)]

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
        if not _moments(example):
            return steps, as_spans([])
        query = self._footage.query(example).embedding
        if len(steps.shots) > 1:
            return edits.with_best_shots(steps, query, generator)
        if generator.random() < _FILLED:
            return steps, as_spans(steps.edges[[0, -1]])
        return edits.with_best_action(steps, query, generator)

    def _varied(self, pieces: list[Steps], generator: Generator) -> list[Steps]:
        """Varies the pieces' lengths widely, and softens some of the cuts between them."""
        soft = generator.choice([0.0, 0.3, 1.0])
        varied: list[Steps] = []
        for piece, draw in zip(pieces, generator.random(len(pieces)), strict=True):
            if draw < 0.3:
                piece = edits.random_crop(piece, log_uniform(1, 8, generator), generator)
            elif draw < 0.6:
                factor = log_uniform(0.5, 10, generator)
                piece = edits.change_speed(piece, factor, self._drifts, generator)
            if varied and generator.random() < soft:
                if generator.random() < 0.6:
                    varied[-1], piece = edits.dissolve(varied[-1], piece, generator)
                else:
                    piece = edits.without_cut(piece)
            varied.append(piece)
        return varied

    def _scene(self, example: Example, answers: list[Steps], generator: Generator) -> Floats:
        """Draws a background embedding. An event's scene usually resembles it throughout."""
        pieces = (self._negatives(example, 1, generator) or answers)[:1] + answers[:1]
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


def _moments(example: Example) -> list[_Moment]:
    assert example.windows is not None
    return [(example.video, start, end) for start, end in example.windows.tolist()]


def _overlap(first: _Moment, second: _Moment) -> bool:
    return first[0] == second[0] and max(first[1], second[1]) < min(first[2], second[2])


def _piece(video: Steps, times: Floats, start: float, end: float) -> Steps:
    """The clips whose frames lie within a moment, made to last exactly as long as it does."""
    inside = np.flatnonzero((start <= times) & (times < end))
    if not len(inside):
        inside = np.abs(times - (start + end) / 2).argmin(keepdims=True)
    piece, inner = video[inside], video.edges[inside[1:]].clip(start, end)
    piece.cuts[0] = piece.cuts[0] if inside[0] else _CLEAR_CUT
    return replace(piece, seconds=np.diff(np.r_[start, inner, end]).clip(min=1e-3))


def _jitter(ends: Floats, generator: Generator) -> Floats:
    """Shifts the inner ends: without a cut, labels do not start where the frames change."""
    lengths = np.diff(ends)
    shifts = generator.normal(0, _JITTER_SECONDS, len(lengths) - 1)
    inner: Floats = ends[1:-1] + shifts.clip(-0.4 * lengths[:-1], 0.4 * lengths[1:])
    return inner


def _true_spans(spans: Floats, is_answer: Floats) -> Floats:
    """The true windows, with consecutive repeats merged into one."""
    steps = np.diff(is_answer.astype(int), prepend=0, append=0)
    return np.column_stack([spans[steps[:-1] == 1, 0], spans[steps[1:] == -1, 1]])
