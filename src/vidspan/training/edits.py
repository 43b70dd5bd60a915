"""Edits to a row of steps that imitate other kinds of footage. All work on features alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from vidspan.core.features import unit_length
from vidspan.core.spans import Floats, as_spans, between
from vidspan.models.cues.steps import Steps, means_from


def log_uniform(low: float, high: float, generator: Generator) -> float:
    return float(np.exp(generator.uniform(np.log(low), np.log(high))))


def action_seconds(generator: Generator) -> float:
    """The median and the spread are those of the labels of Charades-STA's training split."""
    return generator.lognormal(np.log(7.3), 0.4)


def excerpt_of(steps: Steps, seconds: float, generator: Generator) -> Steps:
    """A part of that length, which starts with the cut that the whole did."""
    edges = steps.edges
    if edges[-1] <= seconds:
        return steps
    start = generator.uniform(0, edges[-1] - seconds)
    inner = edges[(edges > start + 0.4) & (edges < start + seconds - 0.4)]
    part = resampled(steps, np.r_[start, inner, start + seconds])
    part.cuts[0] = steps.cuts[0]
    return part


def lasting(steps: Steps, seconds: float) -> Steps:
    return replace(steps, seconds=steps.seconds * seconds / steps.seconds.sum())


def stretched(steps: Steps, factor: float, drifts: Floats, generator: Generator) -> Steps:
    """Slowed down or sped up, and encoded about as often as before."""
    slowed = replace(steps, seconds=steps.seconds * factor)
    return sampled_every(slowed, generator.uniform(3, 6), drifts, generator)


def sampled_every(steps: Steps, seconds: float, drifts: Floats, generator: Generator) -> Steps:
    """As if a frame had been encoded at least that often. No two of them are quite alike."""
    parts = np.ceil(steps.seconds / seconds - 0.25).clip(min=1).astype(int)
    edges = np.append(0.0, np.repeat(steps.seconds / parts, parts).cumsum())
    finer = resampled(steps, edges)
    noise = drift(len(finer), 0.5, generator.uniform(0.05, 0.3), drifts, generator)
    return replace(finer, embeddings=unit_length(finer.embeddings + noise))


def resampled(steps: Steps, edges: Floats) -> Steps:
    """Steps between these edges, each showing what was at its middle."""
    sources = np.searchsorted(steps.edges[1:-1], between(edges).mean(axis=1))
    taken = replace(steps[sources], seconds=np.diff(edges))
    taken.cuts[1:] *= np.diff(sources) > 0
    return taken


def blended(before: Steps, after: Steps, generator: Generator) -> tuple[Steps, Steps]:
    """The two with a dissolve between them, of which each gets half."""
    count = int(generator.integers(1, 3))
    shares = (np.arange(2 * count)[:, None] + 0.5) / (2 * count)
    # An encoder sees the one picture or the other, except near the middle.
    shares = shares**2 / (shares**2 + (1 - shares) ** 2)
    both = Steps.joined([before[np.full(count, -1)], after[np.full(count, 0)]])
    mixed = unit_length((1 - shares) * before.embeddings[-1] + shares * after.embeddings[0])
    seconds = np.full(2 * count, generator.uniform(0.5, 1.5))
    dissolve = replace(both, embeddings=mixed, seconds=seconds, cuts=np.zeros(2 * count))
    return Steps.joined([before, dissolve[:count]]), Steps.joined([dissolve[count:], uncut(after)])


def uncut(steps: Steps) -> Steps:
    return replace(steps, cuts=np.append(0.0, steps.cuts[1:]))


def in_one_shot(
    pieces: Sequence[Steps],
    scene: Floats,
    passing: Sequence[Steps],
    drifts: Floats,
    generator: Generator,
) -> Steps:
    """The pieces as things that happen in one scene, each of which only tints the picture.

    Frames are encoded, and the `passing` things come and go, at times that have nothing to do with
    where the pieces meet.
    """
    whole = Steps.joined(pieces)
    duration, usual = whole.edges[-1], log_uniform(1, 5, generator)
    gaps = usual * generator.uniform(0.4, 1.6, int(duration / usual / 0.4) + 1)
    times = gaps.cumsum()
    shot = resampled(whole, np.r_[0.0, times[times < duration - 0.5], duration])
    tint = log_uniform(0.02, 0.6, generator)
    noise = drift(len(shot), 0.9**usual, generator.uniform(0.1, 0.35), drifts, generator)
    if passing:
        others = lasting(Steps.joined(passing), duration)
        noise += generator.uniform(0, 0.35) * (resampled(others, shot.edges).embeddings - scene)
    return replace(
        shot,
        embeddings=unit_length((1 - tint) * scene + tint * shot.embeddings + noise),
        # A sudden movement is now and then taken for a cut.
        cuts=generator.exponential(0.1, len(shot)) * (generator.random(len(shot)) < 0.05),
        motion=np.nanmax(whole.motion, initial=0.01) * generator.lognormal(-1, 0.5, len(shot)),
    )


def with_best_shots(steps: Steps, query: Floats, generator: Generator) -> tuple[Steps, Floats]:
    """The answer, (1, 2), is the best shot and those beside it that match nearly as well."""
    firsts = steps.shots
    match = means_from(steps.embeddings @ query, firsts) + generator.normal(0, 0.004, len(firsts))
    best, poor = match.argmax(), np.flatnonzero(match < match.max() - 0.02)
    first, stop = poor[poor < best].max(initial=-1) + 1, poor[poor > best].min(initial=len(firsts))
    span = steps.edges[np.append(firsts, len(steps))[[first, stop]]]
    return _fitting_less(steps, span, query, generator)


def with_best_action(steps: Steps, query: Floats, generator: Generator) -> tuple[Steps, Floats]:
    """The answer, (1, 2), lies round one of the best frames."""
    match = steps.embeddings @ query + generator.gumbel(0, 0.003, len(steps))
    centre, duration = between(steps.edges)[match.argmax()].mean(), steps.edges[-1]
    length = min(action_seconds(generator), duration)
    start = np.clip(centre - length * generator.uniform(-0.1, 1.1), 0, duration - length)
    return _fitting_less(steps, np.array([start, start + length]), query, generator)


def _fitting_less(
    steps: Steps, span: Floats, query: Floats, generator: Generator
) -> tuple[Steps, Floats]:
    """A sentence about a part fits less well than a caption of the whole, and least elsewhere."""
    times = between(steps.edges).mean(axis=1)
    is_outside = (times < span[0]) | (times > span[1])
    loss = max(generator.uniform(-0.01, 0.03), 0) + is_outside * generator.uniform(0, 0.015)
    embeddings = unit_length(steps.embeddings - np.outer(loss, query).astype(np.float32))
    return replace(steps, embeddings=embeddings), as_spans(span)


def drift(count: int, memory: float, size: float, drifts: Floats, generator: Generator) -> Floats:
    """(count, width): a wandering offset of about that length, from real changes within shots."""
    lags = np.arange(count)[:, None] - np.arange(count)
    weights = np.where(lags >= 0, memory ** np.abs(lags), 0)
    weights *= size / np.linalg.norm(weights, axis=1, keepdims=True)
    weights *= generator.choice([-1, 1], count)
    offsets: Floats = (
        weights.astype(np.float32) @ drifts[generator.integers(len(drifts), size=count)]
    )
    return offsets
