"""Evaluation reports: each metric with its confidence interval and blind baseline."""

from pathlib import Path

import numpy as np

from vidspan.core.errors import VidspanError, some_of, warn
from vidspan.datasets.annotations.reader import read_annotations
from vidspan.datasets.example import Protocol
from vidspan.datasets.predictions import read_predictions
from vidspan.metrics import blind, bootstrap, qvhighlights
from vidspan.metrics.recall import Convention
from vidspan.metrics.report import Figure, Report, percent
from vidspan.metrics.scoring import AnnotationsError, PredictionsError, Scores, score

_RANDOM_ANSWERS = 2000  # random saliency is drawn until about this many queries have been scored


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
    if unknown := [example.qid for example in examples if example.rejected is not None]:
        problem = f"{annotations}: only wrong moments are labelled for qid {some_of(unknown)}"
        if len(unknown) == len(examples):
            raise VidspanError(f"{problem}. Accept some moments.")
        warn(f"{problem}, so those are not scored.")
        answers = [a for a, e in zip(answers, examples, strict=True) if e.rejected is None]
        examples = [example for example in examples if example.rejected is None]
    try:
        return report(score(answers, examples, protocol, convention), convention)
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
            interval=ends and (round(100 * ends[0], 2), round(100 * ends[1], 2)),
            blind=percent(bootstrap.weighted_mean(guessed, scores.weights)),
        )
    return Report(scores.protocol, len(videos), len(set(videos)), figures, details)
