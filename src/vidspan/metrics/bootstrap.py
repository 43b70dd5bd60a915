"""Bootstrap confidence intervals over videos."""

from collections.abc import Iterator

import numpy as np

from vidspan.core.spans import Floats, Indices

Interval = tuple[float, float]
_DRAWS = 1000
_DRAWS_AT_ONCE = 100  # bounds memory


def weighted_mean(values: Floats, weights: Floats) -> float | None:
    """The weighted mean of the values that are not NaN, or None if there are none."""
    counts = ~np.isnan(values)
    return float(np.average(values[counts], weights=weights[counts])) if counts.any() else None


def intervals(values: Floats, weights: Floats, videos: list[str]) -> list[Interval | None]:
    """The 95% percentile interval for the weighted mean of each column of (queries, metrics).

    Whole videos are resampled, because queries about one video succeed and fail together.
    """
    video_of = group_numbers(videos)
    sums, totals = np.zeros((2, len(set(videos)), values.shape[1]))
    np.add.at(sums, video_of, np.nan_to_num(values) * weights[:, None])
    np.add.at(totals, video_of, ~np.isnan(values) * weights[:, None])

    batches = []
    for counts in resamples(len(sums)):
        with np.errstate(invalid="ignore"):  # a draw may hold no query that a metric counts
            batches.append((counts @ sums) / (counts @ totals))
    return [
        middle_95(means) if video_count > 1 else None
        for means, video_count in zip(np.concatenate(batches).T, (totals > 0).sum(0), strict=True)
    ]


def group_numbers(groups: list[str]) -> Indices:
    """Numbers each query's group from 0, whatever the order of the queries."""
    numbers = {name: number for number, name in enumerate(sorted(set(groups)))}
    return np.array([numbers[group] for group in groups])


def resamples(group_count: int) -> Iterator[Floats]:
    """Yields how often each group is drawn, in batches of (draws, groups). The seed is fixed."""
    generator = np.random.default_rng(0)
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        drawn = generator.integers(group_count, size=(_DRAWS_AT_ONCE, group_count))
        yield np.array([np.bincount(row, minlength=group_count) for row in drawn], dtype=float)


def middle_95(values: Floats) -> Interval:
    """The 2.5th and 97.5th percentiles. np.nanpercentile spends longer importing numpy.ma."""
    ordered = np.sort(values[~np.isnan(values)])
    low, high = np.interp([0.025, 0.975], np.linspace(0, 1, len(ordered)), ordered).tolist()
    return low, high
