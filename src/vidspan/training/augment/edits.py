"""Feature-level edits to a sequence of steps, which imitate other kinds of footage."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vidspan.core.features import l2_normalise
from vidspan.core.spans import Floats, as_spans, between, runs
from vidspan.models.temporal_head.steps import Steps, segment_means


def log_uniform(low: float, high: float, generator: Generator) -> float:
    return float(np.exp(generator.uniform(np.log(low), np.log(high))))


def action_seconds(generator: Generator) -> float:
    """Draws an action's duration, with the median and spread of Charades-STA's training labels."""
    return generator.lognormal(np.log(7.3), 0.4)


def random_crop(steps: Steps, seconds: float, generator: Generator) -> Steps:
    """A random crop of that length, which keeps the first step's cut strength."""
    edges = steps.edges
    if edges[-1] <= seconds:
        return steps
    start = generator.uniform(0, edges[-1] - seconds)
    inner = edges[(edges > start + 0.4) & (edges < start + seconds - 0.4)]
    part = resampled(steps, np.r_[start, inner, start + seconds])
    part.cuts[0] = steps.cuts[0]
    return part


def with_duration(steps: Steps, seconds: float) -> Steps:
    return replace(steps, seconds=steps.seconds * seconds / steps.seconds.sum())


def change_speed(steps: Steps, factor: float, drifts: Floats, generator: Generator) -> Steps:
    """Changes the playback speed, keeping about the same frame sampling rate."""
    slowed = replace(steps, seconds=steps.seconds * factor)
    return sampled_every(slowed, generator.uniform(3, 6), drifts, generator)


def sampled_every(steps: Steps, seconds: float, drifts: Floats, generator: Generator) -> Steps:
    """Resamples to about a frame every `seconds` or less, with noise so that no two are equal."""
    parts = np.ceil(steps.seconds / seconds - 0.25).clip(min=1).astype(int)
    edges = np.append(0.0, np.repeat(steps.seconds / parts, parts).cumsum())
    finer = resampled(steps, edges)
    noise = drift(len(finer), 0.5, generator.uniform(0.05, 0.3), drifts, generator)
    return replace(finer, embeddings=l2_normalise(finer.embeddings + noise))


def resampled(steps: Steps, edges: Floats) -> Steps:
    """Steps between these edges, each showing what was at its middle."""
    sources = np.searchsorted(steps.edges[1:-1], between(edges).mean(axis=1))
    taken = replace(steps[sources], seconds=np.diff(edges))
    taken.cuts[1:] *= np.diff(sources) > 0
    return taken


def dissolve(before: Steps, after: Steps, generator: Generator) -> tuple[Steps, Steps]:
    """Joins two pieces with a dissolve, of which each gets half."""
    count = int(generator.integers(1, 3))
    shares = (np.arange(2 * count)[:, None] + 0.5) / (2 * count)
    # An encoder sees one image or the other, except near the middle.
    shares = shares**2 / (shares**2 + (1 - shares) ** 2)
    both = Steps.concatenate([before[np.full(count, -1)], after[np.full(count, 0)]])
    mixed = l2_normalise((1 - shares) * before.embeddings[-1] + shares * after.embeddings[0])
    seconds = np.full(2 * count, generator.uniform(0.5, 1.5))
    fade = replace(both, embeddings=mixed, seconds=seconds, cuts=np.zeros(2 * count))
    first, second = [before, fade[:count]], [fade[count:], without_cut(after)]
    return Steps.concatenate(first), Steps.concatenate(second)


def without_cut(steps: Steps) -> Steps:
    return replace(steps, cuts=np.append(0.0, steps.cuts[1:]))


def varied(pieces: list[Steps], drifts: Floats, generator: Generator) -> list[Steps]:
    """Varies the pieces' lengths widely, and softens some of the cuts between them."""
    soft = generator.choice([0.0, 0.3, 1.0])
    edited: list[Steps] = []
    for piece, draw in zip(pieces, generator.random(len(pieces)), strict=True):
        if draw < 0.3:
            piece = random_crop(piece, log_uniform(1, 8, generator), generator)
        elif draw < 0.6:
            factor = log_uniform(0.5, 10, generator)
            piece = change_speed(piece, factor, drifts, generator)
        if edited and generator.random() < soft:
            if generator.random() < 0.6:
                edited[-1], piece = dissolve(edited[-1], piece, generator)
            else:
                piece = without_cut(piece)
        edited.append(piece)
    return edited


def true_spans(ends: Floats, is_answer: NDArray[np.bool_]) -> Floats:
    """The true windows among pieces with these ends. Consecutive repeats become one."""
    return ends[runs(is_answer)]


def ends_of(pieces: Sequence[Steps]) -> Floats:
    return np.append(0.0, np.cumsum([piece.seconds.sum() for piece in pieces]))


def in_one_shot(
    pieces: Sequence[Steps],
    scene: Floats,
    distractors: Sequence[Steps],
    drifts: Floats,
    generator: Generator,
) -> Steps:
    """Turns the pieces into events in one scene, each only slightly changing the embedding.

    Frame times, and the times of the `distractors`, are independent of where the pieces meet.
    """
    whole = Steps.concatenate(pieces)
    duration, interval = whole.edges[-1], log_uniform(1, 5, generator)
    gaps = interval * generator.uniform(0.4, 1.6, int(duration / interval / 0.4) + 1)
    times = gaps.cumsum()
    shot = resampled(whole, np.r_[0.0, times[times < duration - 0.5], duration])
    strength = log_uniform(0.02, 0.6, generator)
    noise = drift(len(shot), 0.9**interval, generator.uniform(0.1, 0.35), drifts, generator)
    if distractors:
        others = with_duration(Steps.concatenate(distractors), duration)
        noise += generator.uniform(0, 0.35) * (resampled(others, shot.edges).embeddings - scene)
    return replace(
        shot,
        embeddings=l2_normalise((1 - strength) * scene + strength * shot.embeddings + noise),
        # A sudden movement is now and then taken for a cut.
        cuts=generator.exponential(0.1, len(shot)) * (generator.random(len(shot)) < 0.05),
        motion=np.nanmax(whole.motion, initial=0.01) * generator.lognormal(-1, 0.5, len(shot)),
    )


def with_best_shots(steps: Steps, query: Floats, generator: Generator) -> tuple[Steps, Floats]:
    """Labels the best shot and its neighbours that match nearly as well, as a (1, 2) window."""
    firsts = steps.shots
    noise = generator.normal(0, 0.004, len(firsts))
    match = segment_means(steps.embeddings @ query, firsts) + noise
    best, poor = match.argmax(), np.flatnonzero(match < match.max() - 0.02)
    first, stop = poor[poor < best].max(initial=-1) + 1, poor[poor > best].min(initial=len(firsts))
    span = steps.edges[np.append(firsts, len(steps))[[first, stop]]]
    return _weaken_match(steps, span, query, generator)


def with_best_action(steps: Steps, query: Floats, generator: Generator) -> tuple[Steps, Floats]:
    """Labels a (1, 2) window around one of the best-matching frames."""
    match = steps.embeddings @ query + generator.gumbel(0, 0.003, len(steps))
    centre, duration = between(steps.edges)[match.argmax()].mean(), steps.edges[-1]
    length = min(action_seconds(generator), duration)
    start = np.clip(centre - length * generator.uniform(-0.1, 1.1), 0, duration - length)
    return _weaken_match(steps, np.array([start, start + length]), query, generator)


def _weaken_match(
    steps: Steps, span: Floats, query: Floats, generator: Generator
) -> tuple[Steps, Floats]:
    """Lowers similarity, most outside `span`: a partial caption matches less than a full one."""
    times = between(steps.edges).mean(axis=1)
    is_outside = (times < span[0]) | (times > span[1])
    loss = max(generator.uniform(-0.01, 0.03), 0) + is_outside * generator.uniform(0, 0.015)
    embeddings = l2_normalise(steps.embeddings - np.outer(loss, query).astype(np.float32))
    return replace(steps, embeddings=embeddings), as_spans(span)


def drift(count: int, decay: float, size: float, drifts: Floats, generator: Generator) -> Floats:
    """A (count, dim) random walk of norm about `size`, from real changes within shots."""
    lags = np.arange(count)[:, None] - np.arange(count)
    weights = np.where(lags >= 0, decay ** np.abs(lags), 0)
    weights *= size / np.linalg.norm(weights, axis=1, keepdims=True)
    weights *= generator.choice([-1, 1], count)
    directions = drifts[generator.integers(len(drifts), size=count)]
    offsets: Floats = weights.astype(np.float32) @ directions
    return offsets
