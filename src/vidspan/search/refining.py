"""Asking a grounder twice: about all stretches at once, and about each good one by itself.

The first answer says best which moment is the best. But it takes that to be the only one, and
scores the tenth of ten cartoons as if it were none. The second says whether each one matches.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vidspan.core.features import QueryFeatures, unit_length
from vidspan.core.spans import Floats, iou
from vidspan.models.grounder import (
    Grounder,
    Grounding,
    ground_each,
    log_odds,
    merits_of,
    probability,
)
from vidspan.search.montage import Montage, Stretch

_CONSIDERED = 2  # times as many moments as are wanted
_PER_DEVIATION = 0.5  # log-odds, for each unit of size
_WEIGHT_ALONE = 0.5  # of the second answer, in log-odds
_HOPELESS = 0.003  # no second answer could lift such a score to a match
_MOST_MOMENTS, _SPARE_MOMENTS = 20, 1  # of one stretch


class _Found(NamedTuple):
    stretch: Stretch
    span: Floats  # within the stretch
    score: float


def refined(
    montage: Montage, grounder: Grounder, query: QueryFeatures, count: int, size: float
) -> Iterator[tuple[Stretch, Floats, float]]:
    """Each moment's stretch, its span within that, and its score. `size` is the `size_term`."""
    together = grounder.ground(montage.video, query, _CONSIDERED * count)
    pairs = zip(map(montage.locate, together.spans), together.scores.tolist(), strict=True)
    found = [_Found(*located, score) for located, score in pairs if located]
    if not found:
        return
    bonuses = _PER_DEVIATION * size * _leads(found, grounder, query)
    best = np.argsort(-log_odds(np.array([own.score for own in found])) - bonuses)[:count]

    hopeful = Counter(found[n].stretch for n in best if found[n].score > _HOPELESS)
    videos, most = [stretch.features for stretch in hopeful], max(hopeful.values(), default=0)
    answers = ground_each(grounder, videos, query, min(most, _MOST_MOMENTS) + _SPARE_MOMENTS)
    alone = dict(zip(hopeful, answers, strict=True))
    for number in best:
        stretch, span, score = found[number]
        if score > _HOPELESS:
            span, score = _weighed(stretch, span, score, alone[stretch], grounder.min_score)
        yield stretch, span, float(probability(log_odds(np.array(score)) + bonuses[number]))


def _leads(found: list[_Found], grounder: Grounder, query: QueryFeatures) -> Floats:
    """By how many deviations each is more like the query than the best are.

    A grounder cannot tell very good matches apart, and a large library gives it nothing else.
    """
    if not len(query.references):  # a picture's score is its likeness already
        return np.zeros(len(found))
    sums = [own.stretch.features.during(own.span).embeddings.sum(axis=0) for own in found]
    means = unit_length(np.array(sums))
    merits = merits_of(means, query, grounder)
    spread = max(float((means @ query.references.T).std(axis=1).mean()), 1e-3)
    # Against the grounder's best and the likest alike, so that the top score stays about as it was.
    leads: Floats = (merits - (merits[0] + merits.max()) / 2) / spread
    return leads


def _weighed(
    stretch: Stretch, span: Floats, score: float, alone: Grounding, min_score: float
) -> tuple[Floats, float]:
    starts, ends = alone.spans.T
    shared = np.minimum(ends, span[1]) - np.maximum(starts, span[0])
    is_same = (shared > (ends - starts) / 2) | (iou(alone.spans, span) >= 0.5)
    if not is_same.any():
        return span, min(score, float(alone.scores[-1]))
    best = is_same.argmax()
    # A join in the montage looks like a clear cut, and draws a moment's end to it.
    is_on_a_join = span[0] <= 0 or span[1] >= stretch.features.duration
    if is_on_a_join and alone.scores[best] >= min_score:
        span = alone.spans[best]
    odds = log_odds(np.array([score, alone.scores[best]])) @ [1 - _WEIGHT_ALONE, _WEIGHT_ALONE]
    return span, float(probability(odds))
