"""The search metrics with their 95% intervals, overall and by kind, for one system or a pair."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.datasets.predictions import Prediction
from vidspan.metrics import bootstrap
from vidspan.metrics.report import percent, percent_interval
from vidspan.metrics.search_metrics import Outcomes, judge, metrics_of
from vidspan.metrics.statistics import Statistic


@dataclass(frozen=True)
class Estimate:
    """One metric, or a difference in it, in percent. None where the queries do not define it."""

    score: float | None
    interval: bootstrap.Interval | None
    queries: int  # that it is computed from. For a difference, the first system's.


Estimates = dict[str, Estimate]  # by the metric's name


@dataclass(frozen=True)
class SearchReport:
    queries: int
    scenes: int  # the units that are resampled. A video without a scene is one of its own.
    overall: Estimates
    by_kind: dict[str, Estimates]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def score_search(
    examples: Sequence[Example],
    predictions: Sequence[Prediction],
    *,
    min_score: float | None = None,
) -> SearchReport:
    """Scores predictions, which are in the order of `examples`.

    The moments that count as listed are each prediction's `matches`, or with `min_score`, its
    `windows` that score at least that. With neither, the metrics that need them are left out.
    """
    labelled = list(examples)
    return _report(labelled, judge(labelled, predictions, min_score), baseline=None)


def compare_searches(
    examples: Sequence[Example],
    predictions: Sequence[Prediction],
    baseline: Sequence[Prediction],
    *,
    min_score: float | None = None,
) -> SearchReport:
    """The metrics of `predictions` less those of `baseline`, with paired intervals."""
    labelled = list(examples)
    outcomes = judge(labelled, predictions, min_score)
    return _report(labelled, outcomes, baseline=judge(labelled, baseline, min_score))


def _report(examples: list[Example], outcomes: Outcomes, baseline: Outcomes | None) -> SearchReport:
    scenes = _scenes(examples)

    def estimates(queries: list[int]) -> Estimates:
        chosen = np.array(queries)
        groups = [scenes[query] for query in queries]
        ours = _resample(outcomes.subset(chosen), groups)
        if baseline is None:
            return {name: ours[name].estimate() for name in ours}
        theirs = _resample(baseline.subset(chosen), groups)
        return {name: ours[name].minus(theirs[name]).estimate() for name in ours if name in theirs}

    of_kind = defaultdict(list)
    for query, example in enumerate(examples):
        if example.kind:
            of_kind[example.kind].append(query)
    return SearchReport(
        queries=len(examples),
        scenes=len(set(scenes)),
        overall=estimates(list(range(len(examples)))),
        by_kind={kind: estimates(of_kind[kind]) for kind in sorted(of_kind)},
    )


def _scenes(examples: list[Example]) -> list[str]:
    """Each query's scene, or else that of its video's other queries, or else its video."""
    of_video = {example.video: example.scene for example in examples if example.scene}
    names = []
    for example in examples:
        scene = example.scene or of_video.get(example.video)
        # The prefixes keep a scene apart from a video of the same name.
        names.append(f"scene {scene}" if scene else f"video {example.video}")
    return names


@dataclass(frozen=True, eq=False)
class _Resampled:
    """A metric's value on the queries as they are, and on each resample of them."""

    value: float
    draws: Floats | None  # None if one scene holds all the queries that count
    queries: int

    def minus(self, other: "_Resampled") -> "_Resampled":
        """The paired difference. The same groups are always resampled alike, so draws pair up."""
        draws = None
        if self.draws is not None and other.draws is not None:
            draws = self.draws - other.draws
        return _Resampled(value=self.value - other.value, draws=draws, queries=self.queries)

    def estimate(self) -> Estimate:
        if np.isnan(self.value):
            return Estimate(score=None, interval=None, queries=self.queries)
        interval = None if self.draws is None else bootstrap.middle_95(self.draws)
        return Estimate(
            score=percent(self.value), interval=percent_interval(interval), queries=self.queries
        )


def _resample(outcomes: Outcomes, groups: list[str]) -> dict[str, _Resampled]:
    metrics = metrics_of(outcomes)
    group_of = bootstrap.group_numbers(groups)

    def spans_groups(metric: Statistic) -> bool:
        return len(set(group_of[metric.counted].tolist())) > 1

    batches: dict[str, list[Floats]] = {name: [] for name in metrics if spans_groups(metrics[name])}
    if batches:
        for counts in bootstrap.resamples(len(set(groups))):
            weights = counts[:, group_of]
            for name, draws in batches.items():
                draws.append(metrics[name](weights))

    each_once = np.ones((1, len(groups)))
    return {
        name: _Resampled(
            value=metric(each_once).item(),
            draws=np.concatenate(batches[name]) if name in batches else None,
            queries=int(metric.counted.sum()),
        )
        for name, metric in metrics.items()
    }
