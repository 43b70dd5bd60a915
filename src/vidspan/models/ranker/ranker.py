"""Turns what a video says of a moment by itself into its probability in a library."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.methods import Method
from vidspan.core.probability import logit, sigmoid
from vidspan.core.spans import Floats, Indices
from vidspan.models.auto.evidence import UNIT
from vidspan.models.content_words import content_words
from vidspan.models.grounder import Grounder
from vidspan.models.ranker.terms import OF_QUERY, Images, Usual, probe
from vidspan.models.similarity.image_query import likeness

_USUAL_SECONDS = 160.0  # the length of the videos on which grounders are calibrated
_MAX_BROAD_WORDS = 2
# Beyond the sizes that were fitted, the shares of the growth that scores and thresholds follow.
# A far larger library has more true matches too, and fewer answers stand out in it.
_BEYOND = np.array([0.5, 0.38])
_EM_STEPS = 10
_PER_NONSENSE = 3.0  # the probe is fitted with few examples, which makes it timid
MAX_LOGIT = 8.0  # beyond it, a grounder's scores only break ties


class Evidence(NamedTuple):
    """For each of some moments, what is known of it from its own video."""

    scores: Floats
    min_scores: Floats
    certainty: Floats  # the factor of both that is doubt about the ends, and not about the match
    methods: Indices  # each one's `Method`
    terms: Floats | None = None  # (moments, terms), if the query and the encoder allow
    likeness: Floats | None = None  # log-odds from a picture that comes with the sentence

    @property
    def logits(self) -> Floats:
        return logit(self.scores / self.certainty)

    @property
    def all_terms(self) -> Floats:
        """The terms, or just a constant, and then the moment's own log-odds."""
        terms = np.ones(len(self.scores)) if self.terms is None else self.terms
        return np.column_stack([terms, self.logits.clip(-MAX_LOGIT, MAX_LOGIT)])

    @property
    def query_terms(self) -> Floats:
        """Those that depend on the query alone. The last is a constant."""
        return np.ones((len(self.scores), 1)) if self.terms is None else self.terms[:, OF_QUERY]


class Prior(NamedTuple):
    """What a library holds for one query."""

    other_seconds: float  # its duration, minus that of its longest video
    matches: float  # about how many of its best moments are true; at least 1
    certainty: float | None  # that of the moments that are likely to be, if any are scenes


class Chance(NamedTuple):
    """A log-linear model of how often other footage matches a query as well, by chance."""

    weights: Floats  # (methods, terms + 1)
    # (methods, query's terms): for the log of the rate at which a moment is still a match. A vague
    # query's is high, as its true moments stand out no more than its false ones.
    tolerated: Floats
    growth: Floats  # (): how fast chance matches grow with the library
    largest: Floats  # (): the `size_term` up to which that was fitted

    def odds_against(
        self, evidence: Evidence, other_seconds: float, matches: float = 1.0
    ) -> tuple[Floats, Floats]:
        """Returns those of each moment, and the highest at which it is a match.

        The more true `matches` a library has, the fewer of its good moments are there by chance.
        """
        term = size_term(other_seconds)
        known = min(term, float(self.largest))
        size, allowed = np.expm1(self.growth * (known + _BEYOND * (term - known)))
        rate = np.exp(-np.vecdot(evidence.all_terms, self.weights[evidence.methods]))
        limit = np.exp(-logit(evidence.min_scores / evidence.certainty))
        tolerated = np.exp(np.vecdot(evidence.query_terms, self.tolerated[evidence.methods]))
        return np.exp(-evidence.logits) + size * rate / matches, limit + allowed * tolerated


class Shows(NamedTuple):
    """A logistic model of whether a span shows something, however much else does too."""

    weights: Floats  # for the terms, and last for the query's breadth
    threshold: Floats  # (): the probability with the best F1

    def __call__(self, terms: Floats, breadth: float) -> Floats:
        return sigmoid(terms @ self.weights[:-1] + breadth * self.weights[-1])

    def threshold_for(self, breadth: float) -> float:
        """What most scenes show, such as a person, must be clearly likelier than usual."""
        return float(max(self.threshold, sigmoid(np.array(breadth + 1))))


@dataclass(frozen=True, eq=False)
class Ranker:
    plain: Chance  # from a moment's own score alone, for any stream and any encoder
    seen: Chance
    shows: Shows  # for broad queries, and for `--not`
    usual: Usual | None  # None if only the plain part applies

    def plain_part(self) -> "Ranker":
        return replace(self, usual=None)

    def with_images(
        self, evidence: Evidence, spans: list[Images], query: QueryFeatures
    ) -> Evidence:
        """Adds what the spans' own images tell."""
        if self.usual and len(query.references):
            evidence = evidence._replace(terms=self.usual.terms(spans, query.embedding))
        if query.image is not None:
            cosines = np.array([(span.embeddings @ query.image).max() for span in spans])
            evidence = evidence._replace(likeness=likeness(cosines))
        return evidence

    def prior(self, evidence: Evidence, query: QueryFeatures | None, other_seconds: float) -> Prior:
        """Estimates what a library holds for a query, by expectation maximisation."""
        chance, matches = self._chance(evidence), 1.0
        is_nonsense = bool(self._nonsense(query))
        for _ in range(_EM_STEPS):
            against, _ = chance.odds_against(evidence, other_seconds, matches)
            matches = 1.0 if is_nonsense else max(float((1 / (1 + against)).sum()), 1.0)
        typical = float(np.exp(np.average(np.log(evidence.certainty), weights=1 / against)))
        return Prior(other_seconds, matches, typical if Method.SCENE in evidence.methods else None)

    def scores(
        self, evidence: Evidence, query: QueryFeatures | None, prior: Prior
    ) -> tuple[Floats, Floats]:
        """Returns each moment's probability, and its default threshold."""
        against, limit = self._chance(evidence).odds_against(evidence, *prior[:2])
        scores: Floats = 1 / (1 + against)
        thresholds: Floats = 1 / (1 + limit)
        if self.usual and query and evidence.terms is not None and is_broad(query.text):
            scores, thresholds = self._lifted(scores, thresholds, evidence, query, prior)
        if nonsense := self._nonsense(query):
            scores = sigmoid(logit(scores) - _PER_NONSENSE * nonsense)
        if evidence.likeness is not None:
            scores = sigmoid(logit(scores) + evidence.likeness)
        certainty = self._certainty(evidence, prior)
        is_literal = evidence.methods == Method.WORDS
        return (
            np.where(is_literal, evidence.scores, certainty * scores),
            np.where(is_literal, evidence.min_scores, certainty * thresholds),
        )

    def relevance(self, grounder: Grounder, images: Floats, query: QueryFeatures) -> Floats:
        """How unlikely each image is to match so well by chance, in about log-odds."""
        if self.usual and len(query.references):
            terms = self.usual.terms_of_each(images, query.embedding)
            odds: Floats = terms @ self.seen.weights[Method.WHOLE, :-1]
        else:
            odds = grounder.relevance(images, query) / UNIT
        return np.asarray(odds if query.image is None else odds + likeness(images @ query.image))

    def is_shown(self, span: Images, query: QueryFeatures) -> bool:
        """Whether a span shows what a query names. It needs `usual`."""
        assert self.usual
        terms = self.usual.terms([span], query.embedding)
        breadth = probe(self.usual.breadth, query.embedding)
        return bool(self.shows(terms, breadth)[0] >= self.shows.threshold_for(breadth))

    def _lifted(
        self, scores: Floats, limits: Floats, evidence: Evidence, query: QueryFeatures, prior: Prior
    ) -> tuple[Floats, Floats]:
        """Raises scores to the probability that their spans show a broad query."""
        assert self.usual
        assert evidence.terms is not None
        breadth = probe(self.usual.breadth, query.embedding)
        # At a still camera the events know better, and rule out all else with a score of 0.
        is_open = (evidence.methods != Method.EVENT) & (evidence.scores > 0)
        shown = self.shows(evidence.terms, breadth) * is_open
        # It is a match if it passes either test.
        margins = np.maximum(
            scores / limits, shown / np.maximum(self.shows.threshold_for(breadth), limits)
        )
        if not prior.other_seconds:  # in one video, the grounder's own matches stay first
            shown = np.minimum(shown, scores[scores >= limits].min(initial=1))
        lifted = np.maximum(scores, shown)
        return lifted, lifted / margins

    def _nonsense(self, query: QueryFeatures | None) -> float:
        """The log-odds that a query is nonsense, if they are positive. It knows only ASCII."""
        if not (self.usual and query and query.text and query.text.isascii()):
            return 0.0
        return max(probe(self.usual.nonsense, query.embedding), 0.0)

    def _chance(self, evidence: Evidence) -> Chance:
        return self.plain if evidence.terms is None else self.seen

    def _certainty(self, evidence: Evidence, prior: Prior) -> Floats:
        """Evens out doubt about the ends, so that it does not pick the video."""
        share = prior.other_seconds / (prior.other_seconds + _USUAL_SECONDS)
        typical = evidence.certainty if prior.certainty is None else prior.certainty
        return np.asarray(evidence.certainty ** (1 - share) * typical**share)


def is_broad(query: str) -> bool:
    """Whether it names a kind of thing or event, of which a library may have any number."""
    return 0 < len(content_words(query)) <= _MAX_BROAD_WORDS


def size_term(other_seconds: float) -> float:
    """0 for one video, and growing like the best of n draws, as sqrt(log n)."""
    return math.sqrt(1 + math.log1p(other_seconds / _USUAL_SECONDS)) - 1
