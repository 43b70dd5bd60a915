"""Fits what a sentence suggests by itself. That takes annotations, and no video."""

import tomllib
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.models.auto.reading import SentenceReader

_DENIALS = Path(__file__).with_name("denials.toml")
_SUBJECTS = Path(__file__).with_name("subjects.toml")
_KINDS = ("ordinary", "absence", "lack")
_LENGTH_PENALTY = 3.0
# Set to err towards ordinary, as a sentence that is taken for a denial may be refused.
_FREEDOM = 10.0  # the inverse of its penalty; embeddings are of unit length
_SUBJECT_FREEDOM = 100.0
_ANNOTATION_WEIGHT = 0.3  # of each, as an ordinary sentence, against a listed one

Encode = Callable[[Sequence[str]], list[QueryFeatures]]


def fit_reader(annotations: Sequence[Example], encode: Encode) -> SentenceReader:
    """The annotated sentences teach moments' lengths, and what denies nothing."""

    def embeddings(sentences: Sequence[str]) -> Floats:
        return np.array([query.embedding for query in encode(sentences)])

    annotated = embeddings([example.query for example in annotations])
    seconds = [np.diff(e.windows).mean() for e in annotations if e.windows is not None]
    length = Ridge(_LENGTH_PENALTY).fit(annotated, np.log(np.maximum(seconds, 1)))

    listed = tomllib.loads(_DENIALS.read_text("utf-8"))
    ordinary, *denials = (embeddings(listed[kind]) for kind in _KINDS)
    kinds = [np.vstack([annotated, ordinary]), *denials]

    listed = tomllib.loads(_SUBJECTS.read_text("utf-8"))
    subjects, counts = (list(listed[table].values()) for table in ("subject", "count"))
    actions, bare, looks = map(embeddings, listed["detail"].values())
    details = [np.vstack([annotated, actions]), bare, looks]
    uncounted = sorted(set(chain(*subjects)) - set(chain(*counts)))
    return SentenceReader(
        length=np.append(length.coef_, length.intercept_),
        denial=_probe(kinds, _FREEDOM, _weights(kinds, len(annotated))),
        subject=_probe(list(map(embeddings, subjects)), _SUBJECT_FREEDOM),
        detail=_probe(details, _SUBJECT_FREEDOM, _weights(details, len(annotated))),
        count=_probe(list(map(embeddings, [uncounted, *counts])), _SUBJECT_FREEDOM),
    )


def _weights(classes: list[Floats], annotated: int) -> Floats:
    """The first class starts with so many annotations."""
    return np.where(np.arange(sum(map(len, classes))) < annotated, _ANNOTATION_WEIGHT, 1.0)


def _probe(classes: list[Floats], freedom: float, weights: Floats | None = None) -> Floats:
    """The logits' weights that tell each class's embeddings from the others'."""
    numbers = np.repeat(range(len(classes)), list(map(len, classes)))
    fitted = LogisticRegression(C=freedom, max_iter=1000).fit(np.vstack(classes), numbers, weights)
    return np.vstack([fitted.coef_.T, fitted.intercept_])
