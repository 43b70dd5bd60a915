"""Models side by side, with the paired difference of each from the first."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from vidspan.core.spans import Floats
from vidspan.metrics import bootstrap
from vidspan.metrics.answers import WINDOWS_SCORED
from vidspan.metrics.scoring import Scores, score
from vidspan.models.loading import default_for
from vidspan.models.predictions import as_prediction
from vidspan.training.answers import HEADLINES
from vidspan.training.footage import Footage

_NEW = "new model"


@dataclass(frozen=True)
class Cell:
    """Percentages."""

    mean: float  # over seeds
    spread: float | None  # their standard deviation
    difference: float | None  # from the base
    interval: tuple[float, float] | None  # of that difference


def against_default(new: Scores, footage: Footage) -> dict[str, Any]:
    """The verdict goes by mIoU, which every query counts towards."""
    name, default = default_for(footage.encoders.picture)
    predictions = []
    for example in new.examples:
        video = footage.video(example)
        found = default.ground(video, footage.query(example), WINDOWS_SCORED)
        predictions.append(as_prediction(example, video, found))
    name = f"default ({name})"
    rows = table_rows({name: [score(predictions, new.examples)], _NEW: [new]}, name)
    gain = rows[_NEW]["mIoU"]
    is_clear = gain["interval"] is not None and gain["interval"][0] > 0
    verdict = "no better" if gain["difference"] < 0.05 else "better" if is_clear else "unclear"
    return {"rows": rows, "verdict": verdict}


def table_rows(by_variation: dict[str, list[Scores]], base_name: str) -> dict[str, dict[str, Any]]:
    base = by_variation.get(base_name)
    rows = {}
    for variation, runs in by_variation.items():
        protocol = runs[0].protocol
        names = [n for n in runs[0].values if n.startswith(HEADLINES[protocol][0] + "-")]
        against = (
            base if variation != base_name and base and _same_queries(base[0], runs[0]) else None
        )
        rows[variation] = {
            name: asdict(_cell(name, runs, against)) for name in (*HEADLINES[protocol], *names)
        }
    return rows


def _same_queries(first: Scores, second: Scores) -> bool:
    return [(e.video, e.qid) for e in first.examples] == [(e.video, e.qid) for e in second.examples]


def _cell(name: str, runs: list[Scores], base: list[Scores] | None) -> Cell:
    """A difference is taken query by query, after averaging over seeds."""
    figures = [100 * (scores.mean(name) or 0.0) for scores in runs]
    spread = float(np.std(figures, ddof=1)) if len(runs) > 1 else None
    if base is None:
        return Cell(float(np.mean(figures)), spread, None, None)

    def by_query(listed: list[Scores]) -> Floats:
        means: Floats = 100 * np.mean([scores.values[name] for scores in listed], axis=0)
        return means

    gaps, weights = by_query(runs) - by_query(base), runs[0].weights
    (interval,) = bootstrap.intervals(gaps[:, None], weights, [e.video for e in runs[0].examples])
    return Cell(float(np.mean(figures)), spread, bootstrap.weighted_mean(gaps, weights), interval)
