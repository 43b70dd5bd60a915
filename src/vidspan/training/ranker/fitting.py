"""Fits the parts of a ranker."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import Bounds, minimize
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import precision_recall_curve

from vidspan.core.features import l2_normalise
from vidspan.core.methods import Method
from vidspan.core.probability import logit
from vidspan.core.spans import Floats
from vidspan.models.embedding_stats import EmbeddingStats
from vidspan.models.ranker.ranker import Chance, Evidence, Shows, size_term
from vidspan.models.ranker.terms import Usual
from vidspan.training.ranker.trials import Trial

_METHODS = max(Method) + 1
_PROTOTYPES, _DIRECTIONS = 256, 256
_RATES = (1e-3, 1e3)  # beyond these, a query is plainly answered or plainly not
_SHARES = (1 / 16, 1 / 4, 1)  # of the other videos, to stand for smaller libraries
# L2 penalties: on weights, on how each method's differ from the shared ones, and on probes.
_PENALTY, _METHOD_PENALTY, _BREADTH_PENALTY, _NONSENSE_PENALTY = 0.5, 30.0, 0.05, 0.01


def fit_usual(
    scenes: Sequence[Floats],
    sentences: Sequence[Floats],
    queries: Floats,
    shares: Floats,
    nonsense: Floats,
) -> Usual:
    """Fits on each moment's frames and sentences, and on `queries` for these `shares` of all."""
    means = l2_normalise(np.array([frames.sum(axis=0) for frames in scenes]))
    clusters = KMeans(
        min(_PROTOTYPES, len(np.unique(means, axis=0)) // 2 or 1), random_state=0
    ).fit(means)
    # A cluster of one would give away that scene's embedding.
    is_shared = (members := np.bincount(clusters.labels_)) >= min(2, members.max())
    breadth = Ridge(_BREADTH_PENALTY).fit(queries, logit(shares.clip(max=1 - shares.min())))
    is_nonsense = np.arange(len(queries) + len(nonsense)) >= len(queries)
    detector = LogisticRegression(C=1 / _NONSENSE_PENALTY, max_iter=1000)
    detector.fit(np.vstack([queries, nonsense]), is_nonsense)
    return Usual(
        EmbeddingStats.fit(np.concatenate(scenes), np.concatenate(sentences)),
        l2_normalise(clusters.cluster_centers_[is_shared]),
        _wording(sentences),
        np.append(breadth.coef_, breadth.intercept_),
        np.append(detector.coef_, detector.intercept_),
    )


def fit_chance(trials: Sequence[Trial], answered: float) -> Chance:
    """Maximises the likelihood of the hits, and then sets the rates that answer this share."""
    evidence, hits, is_elsewhere = _stacked(trials)
    seconds = np.repeat([t.other_seconds for t in trials], [len(t.hits) for t in trials])
    is_known = ~np.isnan(hits)
    terms, own, hits = evidence.all_terms, -evidence.logits, np.nan_to_num(hits)
    sizes = np.array([[size_term(share * s) for s in seconds] for share in _SHARES])
    counts = np.where(is_elsewhere, np.array(_SHARES)[:, None], 1.0) * is_known / len(_SHARES)
    membership = np.eye(_METHODS)[evidence.methods]  # (moments, methods)

    def unpacked(values: Floats) -> tuple[Floats, Floats, Floats]:
        """The shared weights, each method's departure from them, and the growth."""
        table = values[:-1].reshape(1 + _METHODS, -1)
        return table[0], table[1:], values[-1]

    def loss(values: Floats) -> tuple[float, Floats]:
        shared, departures, growth = unpacked(values)
        chance = np.log(np.expm1(growth * sizes))
        chance -= np.vecdot(terms, (shared + departures)[evidence.methods])
        against = np.logaddexp(own, chance)  # log-odds, (sizes, moments)
        total = (counts * (np.logaddexp(0, against) - (1 - hits) * against)).sum()
        total += (_PENALTY * shared @ shared + _METHOD_PENALTY * np.square(departures).sum()) / 2
        slope = counts * (hits - np.exp(-np.logaddexp(0, against))) * np.exp(chance - against)
        by_method = -(membership * slope.sum(axis=0)[:, None]).T @ terms
        return total, np.r_[
            by_method.sum(axis=0) + _PENALTY * shared,
            (by_method + _METHOD_PENALTY * departures).ravel(),
            (slope * sizes / -np.expm1(-growth * sizes)).sum(),
        ]

    start = np.append(np.zeros((1 + _METHODS) * terms.shape[1]), 1.0)
    # A moment's own score never counts against it, and chance matches do grow.
    lowest = np.append(np.tile([-np.inf] * (terms.shape[1] - 1) + [0], 1 + _METHODS), 0.1)
    best = minimize(loss, start, jac=True, bounds=Bounds(lowest)).x
    shared, departures, growth = unpacked(best)
    tolerated = np.zeros((_METHODS, evidence.query_terms.shape[1]))
    chance = Chance(shared + departures, tolerated, growth, sizes.max())
    return _with_tolerance(chance, trials, answered)


def fit_shows(queries: Sequence[tuple[Floats, float, Floats]]) -> Shows:
    """Fits on each query's terms, breadth and hits. The commonest few do not outweigh the rest."""
    rows = [
        np.column_stack([terms, *np.broadcast_arrays(breadth, hits, (1 + np.nansum(hits)) ** -0.5)])
        for terms, breadth, hits in queries
    ]
    table = np.vstack(rows)
    *terms, hits, weights = table[~np.isnan(table[:, -2])].T
    model = LogisticRegression(C=1 / _PENALTY, solver="newton-cholesky", fit_intercept=False)
    shown = model.fit(np.transpose(terms), hits, weights).predict_proba(np.transpose(terms))[:, 1]
    precision, recall, thresholds = precision_recall_curve(hits, shown, sample_weight=weights)
    f1 = precision * recall / (precision + recall + 1e-9)
    return Shows(model.coef_[0], thresholds[f1[:-1].argmax()])


def _wording(sentences: Sequence[Floats]) -> Floats:
    """Scales each direction by the root of its variance within moments, plus the mean variance."""
    departures = np.concatenate([some - some.mean(axis=0) for some in sentences])
    variances, directions = np.linalg.eigh(departures.T @ departures)
    scales = (1 + variances.clip(min=0) / max(variances.mean(), 1e-9))[-_DIRECTIONS:] ** -0.5
    return np.asarray((directions[:, -_DIRECTIONS:] * np.sqrt(1 - scales / scales.max())).T)


def _with_tolerance(chance: Chance, trials: Sequence[Trial], answered: float) -> Chance:
    """Sets the rates that best tell a library with a query's own video from one without it."""
    needed = []  # the log of the least rate that gives an answer, with that video and without
    for evidence, _, is_elsewhere, seconds in trials:
        size = np.expm1(chance.growth * size_term(seconds))
        against, limit = chance.odds_against(evidence, seconds)
        rates = ((against - limit) / size + 1).clip(*_RATES)  # as the tolerance is 1 so far
        needed.append(np.log([rates.min(), rates[is_elsewhere].min()]))
    (present, absent), terms = (
        np.transpose(needed),
        np.array([t.evidence.query_terms[0] for t in trials]),
    )
    slopes = np.zeros(terms.shape[1])
    if len(slopes) > 1:
        both = np.column_stack([np.append(present, absent), np.vstack([terms, terms])[:, :-1]])
        (weights,) = LogisticRegression().fit(both, np.repeat([0, 1], len(trials))).coef_
        slopes[:-1] = -weights[1:] / max(weights[0], 0.1)
    excess, tolerated = present - terms @ slopes, np.tile(slopes, (_METHODS, 1))
    methods = np.array([trial.evidence.methods[0] for trial in trials])  # of each one's own video
    for method, row in enumerate(tolerated):
        row[-1] = np.quantile(excess[methods == method] if method in methods else excess, answered)
    return chance._replace(tolerated=tolerated)


def _stacked(trials: Sequence[Trial]) -> tuple[Evidence, Floats, Floats]:
    fields = zip(*(trial.evidence for trial in trials), strict=True)
    evidence = Evidence(*(None if f[0] is None else np.concatenate(f) for f in fields))  # type: ignore[arg-type]
    hits, is_elsewhere = zip(*(trial[1:3] for trial in trials), strict=True)
    return evidence, np.concatenate(hits), np.concatenate(is_elsewhere)
