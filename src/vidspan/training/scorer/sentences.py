"""Fits what a sentence suggests by itself. That takes annotations, and no video."""

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats
from vidspan.datasets.example import Example
from vidspan.models.auto.scorer import SentenceReader

_ABSENCE_SENTENCES = Path(__file__).with_name("absence.toml")
_LENGTH_PENALTY = 3.0
_ABSENCE_FREEDOM = 100.0  # the inverse of its penalty; embeddings are of unit length

Encode = Callable[[Sequence[str]], list[QueryFeatures]]


def fit_reader(annotations: Sequence[Example], encode: Encode) -> SentenceReader:
    """The annotated sentences teach moments' lengths, and what does not ask for absence."""

    def embeddings(sentences: Sequence[str]) -> Floats:
        return np.array([query.embedding for query in encode(sentences)])

    annotated = embeddings([example.query for example in annotations])
    seconds = [np.diff(e.windows).mean() for e in annotations if e.windows is not None]
    length = Ridge(_LENGTH_PENALTY).fit(annotated, np.log(np.maximum(seconds, 1)))

    listed = tomllib.loads(_ABSENCE_SENTENCES.read_text("utf-8"))
    absent, present = embeddings(listed["absence"]), embeddings(listed["other"])
    # The many annotations weigh as much together as the few near misses do.
    weights = np.ones(len(absent) + len(present) + len(annotated))
    weights[-len(annotated) :] = len(present) / len(annotated)
    absence = LogisticRegression(C=_ABSENCE_FREEDOM, max_iter=1000).fit(
        np.vstack([absent, present, annotated]), np.arange(len(weights)) < len(absent), weights
    )
    return SentenceReader(
        length=np.append(length.coef_, length.intercept_),
        absence=np.append(absence.coef_, absence.intercept_),
    )
