"""Chooses a protocol, and scores each query by it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.core.spans import Floats
from vidspan.datasets.example import TIME_COLUMNS, Example, Protocol
from vidspan.datasets.predictions import SALIENCY, WINDOWS, Prediction
from vidspan.metrics import highlights, qvhighlights
from vidspan.metrics.answers import Values
from vidspan.metrics.bootstrap import weighted_mean
from vidspan.metrics.recall import Convention, recall_values

_PredictedAndTrue = tuple[list[Floats], list[Floats]]
TRUE_WINDOWS = "true windows"
_BY_CATEGORY = {
    Protocol.TVSUM: ("top5-mAP", highlights.tvsum_precision),
    Protocol.YOUTUBE: ("mAP", highlights.youtube_precision),
}


class AnnotationsError(VidspanError):
    """The annotations lack what the protocol needs."""


class PredictionsError(VidspanError):
    """The predictions lack what the protocol needs."""


@dataclass(frozen=True, eq=False)
class Scores:
    protocol: Protocol
    examples: list[Example]  # those that count
    values: Values
    weights: Floats  # of each query in a mean

    def mean(self, name: str) -> float | None:
        return weighted_mean(self.values[name], self.weights)


def protocol_of(examples: list[Example]) -> Protocol:
    return examples[0].ratings.protocol if examples[0].ratings else Protocol.RECALL


def score(
    predictions: list[Prediction],
    examples: list[Example],
    protocol: Protocol | None = None,
    convention: Convention | None = None,
) -> Scores:
    """Scores each query. `predictions` are in the order of `examples`."""
    protocol, convention = protocol or protocol_of(examples), convention or Convention()
    if protocol is not Protocol.RECALL and convention != Convention():
        raise AnnotationsError(
            f"the {protocol} protocol has no use for --strict, --nms or --soft-nms. "
            "Leave them out, or add --protocol recall"
        )
    if protocol in _BY_CATEGORY:
        return _by_category(protocol, predictions, examples)

    truths = require([e.windows for e in examples], examples, TRUE_WINDOWS)
    kept = [index for index, truth in enumerate(truths) if len(truth)]
    if not kept:
        raise AnnotationsError("no query has a true moment, so there is nothing to score")
    if len(kept) < len(examples):
        absent = len(examples) - len(kept)
        warn(
            f"{absent} queries have no true moment, and are not scored by the {protocol} protocol."
        )
    predictions, examples = [predictions[i] for i in kept], [examples[i] for i in kept]

    if protocol is Protocol.RECALL:
        values = recall_values(*_windows(predictions, examples), convention)
    else:
        values = _qvhighlights(predictions, examples)
    return Scores(protocol, examples, values, np.ones(len(examples)))


def _qvhighlights(predictions: list[Prediction], examples: list[Example]) -> Values:
    """Scores moments and highlights. As in the official script, either may be left out."""
    values: Values = {}
    if examples[0].ratings and any(p.saliency is not None for p in predictions):
        values |= qvhighlights.highlight_values(*_saliency(predictions, examples))
    if not values or any(p.windows is not None for p in predictions):
        values |= qvhighlights.moment_values(*_windows(predictions, examples))
    return values


def _by_category(
    protocol: Protocol, predictions: list[Prediction], examples: list[Example]
) -> Scores:
    """Scores highlights per category. The overall metric weights all categories equally."""
    name, precision = _BY_CATEGORY[protocol]
    categories = np.array([example.category for example in examples])
    sizes = Counter(categories.tolist())
    values = np.array(list(map(precision, *_saliency(predictions, examples))))
    parts = {f"{name}-{c}": np.where(categories == c, values, np.nan) for c in sorted(sizes) if c}
    weights = np.array([1 / sizes[example.category] for example in examples])
    return Scores(protocol, examples, {name: values} | parts, weights)


def _windows(predictions: list[Prediction], examples: list[Example]) -> _PredictedAndTrue:
    windows = require([p.windows for p in predictions], examples, WINDOWS)
    if unanswered := sum(not len(listed) for listed in windows):
        warn(f"{unanswered} predictions list no window, and count as misses.")
    return windows, require([e.windows for e in examples], examples, TRUE_WINDOWS)


def _saliency(predictions: list[Prediction], examples: list[Example]) -> _PredictedAndTrue:
    given = [example.ratings.values if example.ratings else None for example in examples]
    ratings = require(given, examples, "clip ratings")
    return require([p.saliency for p in predictions], examples, SALIENCY), ratings


def require(arrays: list[Floats | None], examples: list[Example], what: str) -> list[Floats]:
    """Returns the arrays, one for each example, having checked that none is missing."""
    if missing := [e.qid for e, array in zip(examples, arrays, strict=True) if array is None]:
        error = PredictionsError if what in (WINDOWS, SALIENCY) else AnnotationsError
        problem = f"there are no {what} for qid {some_of(missing)}, and scoring needs them"
        raise error(problem + f". {TIME_COLUMNS}" * (what == TRUE_WINDOWS))
    return [array for array in arrays if array is not None]
