"""Comparison tables, with each model's paired difference from a baseline."""

from typing import Any

import numpy as np

from vidspan.metrics import bootstrap
from vidspan.metrics.scoring import Scores
from vidspan.training.reporting.predictions import HEADLINES

_NEW = "new model"
_MIN_QUERIES = 20
_NOISE = 1.0  # points of mIoU, within which two models count as equal
_ADVICE = {
    "better": "The new model is better than the default.",
    "unclear": "Training beat the default, but that may be luck. More videos would tell.",
    "no better": "Training did no better than the default.",
    "worse": "Training did worse than the default.",
}
NOT_COMPARED: dict[str, Any] = {
    "rows": {},
    "verdict": "not compared",
    "too_few": True,
    "advice": "Training was not compared with the default, as no label was held out. That takes "
    "matches in two videos, or for two sentences.",
}


def against_default(new: Scores, default: Scores, name: str) -> dict[str, Any]:
    """Compares a new model with the default by mIoU, to which every query contributes."""
    base_name = f"default ({name})"
    rows = table_rows({base_name: [default], _NEW: [new]}, base_name)
    gain, interval = (rows[_NEW]["mIoU"][key] for key in ("difference", "interval"))
    queries, videos = len(new.examples), len({example.video for example in new.examples})
    is_too_few = queries < _MIN_QUERIES or videos < 2
    if gain < _NOISE:
        verdict = "worse" if gain < -_NOISE else "no better"
    else:
        verdict = "better" if interval and interval[0] > 0 and not is_too_few else "unclear"
    advice = _ADVICE[verdict]
    if is_too_few:
        advice += (
            f" That rests on only {queries} of your queries, in {videos} video{'s' * (videos > 1)}."
            f" It takes {_MIN_QUERIES}, in two or more, to be sure."
        )
    return {"rows": rows, "verdict": verdict, "gain": gain, "too_few": is_too_few, "advice": advice}


def table_rows(by_variation: dict[str, list[Scores]], base_name: str) -> dict[str, dict[str, Any]]:
    base = by_variation.get(base_name)
    rows = {}
    for variation, runs in by_variation.items():
        metrics = HEADLINES[runs[0].protocol]
        metrics += tuple(name for name in runs[0].values if name.startswith(f"{metrics[0]}-"))
        is_paired = variation != base_name and base and _same_queries(base[0], runs[0])
        rows[variation] = {name: _cell(name, runs, base if is_paired else None) for name in metrics}
    return rows


def _same_queries(first: Scores, second: Scores) -> bool:
    return [(e.video, e.qid) for e in first.examples] == [(e.video, e.qid) for e in second.examples]


def _cell(name: str, runs: list[Scores], base: list[Scores] | None) -> dict[str, Any]:
    """A metric's mean and standard deviation over seeds, and its gap to `base`, in percent.

    The difference and its confidence interval are paired by query, after averaging over seeds.
    """
    values = [100 * (scores.mean(name) or 0.0) for scores in runs]
    mean, spread = float(np.mean(values)), float(np.std(values, ddof=1)) if len(runs) > 1 else None
    difference = interval = None
    if base is not None:
        ours, theirs = (100 * np.mean([s.values[name] for s in r], axis=0) for r in (runs, base))
        gaps, weights, videos = ours - theirs, runs[0].weights, [e.video for e in runs[0].examples]
        (interval,) = bootstrap.intervals(gaps[:, None], weights, videos)
        difference = bootstrap.weighted_mean(gaps, weights)
    return {"mean": mean, "spread": spread, "difference": difference, "interval": interval}
