"""How much a score would vary with another draw of videos."""

import numpy as np

from vidspan.core.spans import Floats

_DRAWS = 1000
_DRAWS_AT_ONCE = 100  # bounds memory


def weighted_mean(values: Floats, weights: Floats) -> float | None:
    """Over the queries whose value is not NaN, if there are any."""
    counts = ~np.isnan(values)
    return float(np.average(values[counts], weights=weights[counts])) if counts.any() else None


def intervals(
    values: Floats, weights: Floats, videos: list[str]
) -> list[tuple[float, float] | None]:
    """The 95% percentile interval for the weighted mean of each column of (queries, figures).

    Whole videos are drawn, because queries about one video succeed and fail together.
    """
    names = {name: number for number, name in enumerate(sorted(set(videos)))}
    video_of = np.array([names[video] for video in videos])
    sums, totals = np.zeros((2, len(names), values.shape[1]))
    np.add.at(sums, video_of, np.nan_to_num(values) * weights[:, None])
    np.add.at(totals, video_of, ~np.isnan(values) * weights[:, None])

    generator, batches = np.random.default_rng(0), []
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        drawn = generator.integers(len(names), size=(_DRAWS_AT_ONCE, len(names)))
        times = np.array([np.bincount(row, minlength=len(names)) for row in drawn], dtype=float)
        with np.errstate(invalid="ignore"):  # a draw may hold no query that a figure counts
            batches.append((times @ sums) / (times @ totals))
    return [
        _middle_95(means) if video_count > 1 else None
        for means, video_count in zip(np.concatenate(batches).T, (totals > 0).sum(0), strict=True)
    ]


def _middle_95(values: Floats) -> tuple[float, float]:
    """As np.nanpercentile, which takes longer to import its masked arrays than all this to run."""
    ordered = np.sort(values[~np.isnan(values)])
    low, high = np.interp([0.025, 0.975], np.linspace(0, 1, len(ordered)), ordered).tolist()
    return low, high
