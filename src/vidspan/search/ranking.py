"""Scores the candidates of all streams with the ranker, and merges them into one ranking."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.probability import noisy_or
from vidspan.models.grounder import Grounder
from vidspan.models.ranker.ranker import Evidence, Prior, Ranker
from vidspan.search.grounding import images_of
from vidspan.streams.retriever import Candidate

_SUPPORTING = 2 / 3  # of its threshold, from which a candidate supports another stream's


@dataclass(eq=False)
class Scorer:
    """Sets the scores and default thresholds of one stream's candidates, throughout one search."""

    grounder: Grounder
    ranker: Ranker
    other_seconds: float
    prior: Prior | None = None  # estimated once, so that later rounds score alike

    def __call__(self, candidates: list[Candidate], query: QueryFeatures | None) -> list[Candidate]:
        if not candidates:
            return []
        leaders = list(dict.fromkeys(candidate.leader or candidate for candidate in candidates))
        known = [
            (c.score, c.min_score or self.grounder.min_score, c.certainty, c.method)
            for c in leaders
        ]
        evidence = Evidence(*map(np.array, zip(*known, strict=True)))
        if query:
            evidence = self.ranker.with_images(evidence, list(map(images_of, leaders)), query)
        self.prior = self.prior or self.ranker.prior(evidence, query, self.other_seconds)
        scores = np.column_stack(self.ranker.scores(evidence, query, self.prior)).tolist()
        ranked, scored = dict(zip(leaders, scores, strict=True)), []
        for candidate in candidates:
            score, threshold = ranked[leader := candidate.leader or candidate]
            share = candidate.score / leader.score if candidate.score < leader.score else 1.0
            scored.append(replace(candidate, score=share * score, min_score=threshold))
        return scored


def merged(by_stream: Sequence[list[Candidate]]) -> list[Candidate]:
    return best_first(reduce(_fuse, by_stream))


def non_increasing(moments: Iterable[Candidate]) -> Iterator[Candidate]:
    """Caps each score at the one before: a deeper round cannot reorder the earlier pages."""
    return accumulate(moments, lambda last, new: replace(new, score=min(last.score, new.score)))


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _fuse(moments: list[Candidate], others: list[Candidate]) -> list[Candidate]:
    """Merges each of another stream's candidates into the first moment that holds most of it."""
    fused, alone, by_video = list(moments), [], defaultdict[str, list[int]](list)
    for number, moment in enumerate(moments):
        by_video[moment.video.content] += [number] * _supports(moment)
    for other in best_first(others):
        half, near = (other.end - other.start) / 2, by_video[other.video.content]
        holder = next((n for n in near if moments[n].overlap(other) > half), None)
        if holder is None or not _supports(other):
            alone.append(other)
        elif (moment := fused[holder]) is moments[holder]:  # only the best one counts
            fused[holder] = replace(
                moment,
                score=noisy_or(moment.score, other.score),
                min_score=min(moment.min_score or 0.0, other.min_score or 0.0),
                matched=moment.matched + other.matched,
                said=moment.said or other.said,
                written=moment.written or other.written,
                is_frontier=moment.is_frontier or other.is_frontier,
            )
    return fused + alone


def _supports(candidate: Candidate) -> bool:
    return candidate.score >= _SUPPORTING * (candidate.min_score or 0.0)
