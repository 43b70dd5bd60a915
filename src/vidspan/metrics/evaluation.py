"""Chooses a protocol, and scores predictions and a blind guess by it."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.core.spans import Floats
from vidspan.datasets.annotations import read_annotations
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import SALIENCY, WINDOWS, Prediction, read_predictions
from vidspan.metrics import blind, bootstrap, highlights, qvhighlights
from vidspan.metrics.answers import Values
from vidspan.metrics.recall import Convention, recall_values
from vidspan.metrics.report import Figure, Report, percent

_RANDOM_ANSWERS = 2000  # random saliency is drawn until about this many queries have been scored
_Scorer = Callable[[list[Floats], list[Floats]], Values]


class _AnnotationsError(VidspanError):
    """The annotations lack what the protocol needs."""


class _PredictionsError(VidspanError):
    """The predictions lack what the protocol needs."""


def evaluate_files(
    predictions: Path,
    annotations: Path,
    protocol: Protocol | None = None,
    convention: Convention | None = None,
    *,
    clip_ends: bool = True,
) -> Report:
    examples = read_annotations(annotations, clip_ends=clip_ends)
    answers = read_predictions(predictions, examples)
    try:
        return evaluate(answers, examples, protocol, convention or Convention())
    except (_AnnotationsError, _PredictionsError) as error:
        path = predictions if isinstance(error, _PredictionsError) else annotations
        raise VidspanError(f"{path}: {error}.") from None


def evaluate(
    predictions: list[Prediction],
    examples: list[Example],
    protocol: Protocol | None,
    convention: Convention,
) -> Report:
    """`predictions` are in the order of `examples`."""
    protocol = protocol or (
        examples[0].ratings.protocol if examples[0].ratings else Protocol.RECALL
    )
    if protocol is not Protocol.RECALL and convention != Convention():
        raise _AnnotationsError(
            f"the {protocol} protocol has no use for --strict, --nms or --soft-nms. "
            "Leave them out, or add --protocol recall"
        )
    if protocol in (Protocol.TVSUM, Protocol.YOUTUBE):
        return _by_category(protocol, predictions, examples)

    predictions, examples = _with_a_true_moment(predictions, examples)
    if protocol is Protocol.RECALL:
        values, guess = _score_windows(
            lambda windows, truths: recall_values(windows, truths, convention),
            predictions,
            examples,
        )
        return _report(protocol, examples, _figures(values, guess, examples))
    return _qvhighlights(predictions, examples)


def _qvhighlights(predictions: list[Prediction], examples: list[Example]) -> Report:
    """As in the official script, either half of the task may be left out."""
    halves = []
    if examples[0].ratings and any(p.saliency is not None for p in predictions):
        halves.append(_score_saliency(qvhighlights.highlight_values, predictions, examples))
    if not halves or any(p.windows is not None for p in predictions):
        halves.append(_score_windows(qvhighlights.moment_values, predictions, examples))
    values, guess = ({k: v for half in halves for k, v in half[i].items()} for i in (0, 1))
    brief = {name: values[name] for name in qvhighlights.BRIEF if name in values}
    evenly = np.ones(len(examples))
    scores = {name: percent(bootstrap.weighted_mean(v, evenly)) for name, v in values.items()}
    figures = _figures(brief, guess, examples)
    return _report(Protocol.QVHIGHLIGHTS, examples, figures, qvhighlights.official_layout(scores))


def _by_category(
    protocol: Protocol, predictions: list[Prediction], examples: list[Example]
) -> Report:
    """The overall figure gives each category the same weight, however many videos it has."""
    name, precision = {
        Protocol.TVSUM: ("top5-mAP", highlights.tvsum_precision),
        Protocol.YOUTUBE: ("mAP", highlights.youtube_precision),
    }[protocol]
    categories = np.array([example.category for example in examples])
    sizes = Counter(categories.tolist())

    def score(saliency: list[Floats], ratings: list[Floats]) -> Values:
        each = np.array(list(map(precision, saliency, ratings)))
        parts = {f"{name}-{c}": np.where(categories == c, each, np.nan) for c in sorted(sizes) if c}
        return {name: each} | parts

    values, guess = _score_saliency(score, predictions, examples)
    weights = np.array([1 / sizes[example.category] for example in examples])
    return _report(protocol, examples, _figures(values, guess, examples, weights))


def _with_a_true_moment(
    predictions: list[Prediction], examples: list[Example]
) -> tuple[list[Prediction], list[Example]]:
    truths = _all_of([e.windows for e in examples], examples, "true windows")
    kept = [index for index, truth in enumerate(truths) if len(truth)]
    if not kept:
        raise _AnnotationsError("no query has a true moment, so there is nothing to score")
    if len(kept) < len(examples):
        warn(f"{len(examples) - len(kept)} queries have no true moment, and are not scored.")
    return [predictions[index] for index in kept], [examples[index] for index in kept]


def _score_windows(
    score: _Scorer, predictions: list[Prediction], examples: list[Example]
) -> tuple[Values, Values]:
    truths = _all_of([e.windows for e in examples], examples, "true windows")
    windows = _all_of([p.windows for p in predictions], examples, WINDOWS, _PredictionsError)
    if unanswered := sum(not len(listed) for listed in windows):
        warn(f"{unanswered} predictions list no window, and count as misses.")
    return score(windows, truths), score(blind.fixed_windows(examples, truths), truths)


def _score_saliency(
    score: _Scorer, predictions: list[Prediction], examples: list[Example]
) -> tuple[Values, Values]:
    given = [example.ratings.values if example.ratings else None for example in examples]
    ratings = _all_of(given, examples, "clip ratings")
    saliency = _all_of([p.saliency for p in predictions], examples, SALIENCY, _PredictionsError)
    generator = np.random.default_rng(0)
    draws = [
        score(blind.random_saliency(ratings, generator), ratings)
        for _ in range(max(_RANDOM_ANSWERS // len(examples), 1))
    ]
    guess: Values = {name: np.mean([draw[name] for draw in draws], axis=0) for name in draws[0]}
    return score(saliency, ratings), guess


def _all_of(
    arrays: list[Floats | None],
    examples: list[Example],
    what: str,
    error: type[VidspanError] = _AnnotationsError,
) -> list[Floats]:
    if lacking := [e.qid for e, array in zip(examples, arrays, strict=True) if array is None]:
        raise error(f"there are no {what} for qid {some_of(lacking)}, and scoring needs them")
    return [array for array in arrays if array is not None]


def _figures(
    values: Values, guess: Values, examples: list[Example], weights: Floats | None = None
) -> dict[str, Figure]:
    weights = np.ones(len(examples)) if weights is None else weights
    table, videos = np.column_stack(list(values.values())), [e.video for e in examples]
    return {
        name: Figure(
            score=percent(bootstrap.weighted_mean(values[name], weights)),
            interval=ends and (round(100 * ends[0], 2), round(100 * ends[1], 2)),
            blind=percent(bootstrap.weighted_mean(guess[name], weights)),
        )
        for name, ends in zip(values, bootstrap.intervals(table, weights, videos), strict=True)
    }


def _report(
    protocol: Protocol,
    examples: list[Example],
    figures: dict[str, Figure],
    details: dict[str, object] | None = None,
) -> Report:
    videos = len({example.video for example in examples})
    return Report(protocol, len(examples), videos, figures, details or {})
