"""Bootstrap confidence intervals over videos."""

import numpy as np

from vidspan.core.spans import Floats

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
    names = {name: number for number, name in enumerate(sorted(set(videos)))}
    video_of = np.array([names[video] for video in videos])
    sums, totals = np.zeros((2, len(names), values.shape[1]))
    np.add.at(sums, video_of, np.nan_to_num(values) * weights[:, None])
    np.add.at(totals, video_of, ~np.isnan(values) * weights[:, None])

    generator, batches = np.random.default_rng(0), []
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        drawn = generator.integers(len(names), size=(_DRAWS_AT_ONCE, len(names)))
        counts = np.array([np.bincount(row, minlength=len(names)) for row in drawn], dtype=float)
        with np.errstate(invalid="ignore"):  # a draw may hold no query that a metric counts
            batches.append((counts @ sums) / (counts @ totals))
    return [
        _middle_95(means) if video_count > 1 else None
        for means, video_count in zip(np.concatenate(batches).T, (totals > 0).sum(0), strict=True)
    ]


def _middle_95(values: Floats) -> Interval:
    """The 2.5th and 97.5th percentiles. np.nanpercentile spends longer importing numpy.ma."""
    ordered = np.sort(values[~np.isnan(values)])
    low, high = np.interp([0.025, 0.975], np.linspace(0, 1, len(ordered)), ordered).tolist()
    return low, high
