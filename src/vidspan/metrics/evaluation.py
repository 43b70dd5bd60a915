"""Evaluation reports: each metric with its confidence interval and blind baseline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Example, Protocol
from vidspan.datasets.predictions import Prediction, read_predictions
from vidspan.metrics import blind, bootstrap, qvhighlights
from vidspan.metrics.recall import Convention
from vidspan.metrics.report import Figure, Report, percent, percent_interval
from vidspan.metrics.scoring import AnnotationsError, PredictionsError, Scores, score
from vidspan.metrics.search_report import compare_searches, score_search

_RANDOM_ANSWERS = 2000  # random saliency is drawn until about this many queries have been scored


def evaluate_files(
    predictions: Path,
    annotations: Path,
    protocol: Protocol | None = None,
    convention: Convention | None = None,
    *,
    clip_ends: bool = True,
    min_score: float | None = None,
    baseline: Path | None = None,
) -> Report:
    """Scores a file by its protocol and as a search, and compares it with a `baseline` file."""
    labelled = read_annotations(annotations, clip_ends=clip_ends)
    answers = _read_answers(predictions, labelled)
    examples = _with_known_answers(annotations, labelled)
    with _naming_files(predictions, annotations):
        official = report(score(answers, examples, protocol, convention), convention)
        has_moments = official.protocol in (Protocol.RECALL, Protocol.QVHIGHLIGHTS)
        is_search = has_moments and all(answer.windows is not None for answer in answers)
        if not is_search and min_score is None and baseline is None:
            return official
        sections = {"search": score_search(examples, answers, min_score=min_score).to_json()}
    if answerable := [e.qid for e in examples if e.near_miss and _has_true_moment(e)]:
        warn(f"{annotations}: qid {some_of(answerable)} has a true moment, so is no near miss.")
    if baseline is not None:
        others = _read_answers(baseline, labelled)
        with _naming_files(baseline, annotations):
            difference = compare_searches(examples, answers, others, min_score=min_score)
        sections["search_difference"] = difference.to_json()
    return replace(official, details=official.details | sections)


def _with_known_answers(annotations: Path, examples: list[Example]) -> list[Example]:
    """Leaves out the queries for which only wrong moments are labelled."""
    if unknown := [example.qid for example in examples if example.has_only_rejections]:
        problem = f"{annotations}: only wrong moments are labelled for qid {some_of(unknown)}"
        if len(unknown) == len(examples):
            raise VidspanError(f"{problem}. Accept some moments.")
        warn(f"{problem}, so those are not scored.")
    return [example for example in examples if not example.has_only_rejections]


def _has_true_moment(example: Example) -> bool:
    return example.windows is not None and len(example.windows) > 0


def _read_answers(path: Path, examples: list[Example]) -> list[Prediction]:
    """Reads the predictions for the examples that `_with_known_answers` keeps."""
    pairs = zip(read_predictions(path, examples), examples, strict=True)
    return [prediction for prediction, example in pairs if not example.has_only_rejections]


@contextmanager
def _naming_files(predictions: Path, annotations: Path) -> Iterator[None]:
    try:
        yield
    except (AnnotationsError, PredictionsError) as error:
        path = predictions if isinstance(error, PredictionsError) else annotations
        raise VidspanError(f"{path}: {error}.") from None


def report(scores: Scores, convention: Convention | None = None) -> Report:
    names, details = list(scores.values), {}
    if scores.protocol is Protocol.QVHIGHLIGHTS:
        details = qvhighlights.official_layout({name: percent(scores.mean(name)) for name in names})
        names = [name for name in qvhighlights.BRIEF if name in names]
    is_random = scores.protocol is not Protocol.RECALL
    draws = max(_RANDOM_ANSWERS // len(scores.examples), 1) if is_random else 1
    guesses = blind.scores(scores, draws, convention)
    videos = [example.video for example in scores.examples]
    table = np.column_stack([scores.values[name] for name in names])

    figures = {}
    for name, ends in zip(names, bootstrap.intervals(table, scores.weights, videos), strict=True):
        guessed = np.mean([guess.values[name] for guess in guesses], axis=0)
        figures[name] = Figure(
            score=percent(scores.mean(name)),
            interval=percent_interval(ends),
            blind=percent(bootstrap.weighted_mean(guessed, scores.weights)),
        )
    return Report(scores.protocol, len(videos), len(set(videos)), figures, details)
