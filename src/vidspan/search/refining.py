"""Asking a grounder twice: about all stretches at once, and about each good one by itself.

The first answer says best which moment is the best. But it takes that to be the only one, and
scores the tenth of ten cartoons as if it were none. The second says whether each one matches.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from vidspan.core.features import QueryFeatures
from vidspan.core.spans import Floats, iou
from vidspan.models.grounder import Grounder, Grounding, ground_each, log_odds, probability
from vidspan.search.montage import Montage, Stretch

_WEIGHT_ALONE = 0.5  # of the second answer, in log-odds
_HOPELESS = 0.003  # no second answer could lift such a score to a match
_MOST_MOMENTS, _SPARE_MOMENTS = 20, 1  # of one stretch


def refined(
    montage: Montage, grounder: Grounder, query: QueryFeatures, count: int
) -> Iterator[tuple[Stretch, Floats, float]]:
    """Each moment's stretch, its span within that, and its score."""
    together = grounder.ground(montage.video, query, count)
    pairs = zip(map(montage.locate, together.spans), together.scores.tolist(), strict=True)
    found = [(*located, score) for located, score in pairs if located]
    hopeful = Counter(stretch for stretch, _, score in found if score > _HOPELESS)
    videos, most = [stretch.features for stretch in hopeful], max(hopeful.values(), default=0)
    answers = ground_each(grounder, videos, query, min(most, _MOST_MOMENTS) + _SPARE_MOMENTS)
    alone = dict(zip(hopeful, answers, strict=True))
    for stretch, span, score in found:
        if score > _HOPELESS:
            span, score = _weighed(stretch, span, score, alone[stretch], grounder.min_score)
        yield stretch, span, score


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
