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

_DENIALS = Path(__file__).with_name("denials.toml")
_KINDS = ("ordinary", "absence", "lack")
_LENGTH_PENALTY = 3.0
# Set to err towards ordinary, as a sentence that is taken for a denial may be refused.
_DENIAL_FREEDOM = 10.0  # the inverse of its penalty; embeddings are of unit length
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
    sentences = [sentence for kind in _KINDS for sentence in listed[kind]]
    kinds = [number for number, kind in enumerate(_KINDS) for _ in listed[kind]]
    denial = LogisticRegression(C=_DENIAL_FREEDOM, max_iter=1000).fit(
        np.vstack([embeddings(sentences), annotated]),
        kinds + [0] * len(annotated),
        sample_weight=[1.0] * len(sentences) + [_ANNOTATION_WEIGHT] * len(annotated),
    )
    return SentenceReader(
        length=np.append(length.coef_, length.intercept_),
        denial=np.vstack([denial.coef_.T, denial.intercept_]),
    )
