"""Finds the boundaries of the moment around the best-matching clip."""

from dataclasses import dataclass

import numpy as np

from vidspan.core.spans import Floats, Indices, pairwise_iou

_ODDS_PER_TYPICAL_LENGTH = 3.6  # log-odds for including footage as relevant as the peak
_FAINT_CONTRAST = 0.5  # in units of relevance; smaller differences count for less, as noise
# A clip's seconds, and what they count for. It is one observation, unless nothing at all moves.
_EFFECTIVE_SECONDS = ((0, 4, 7, 15), (0, 4, 4, 12))
_MAX_GAP_ODDS = 4.0  # log-odds lost in a gap, past which what follows is another occurrence
_ENDS_CONSIDERED = 16  # on each side
# A log-normal prior on length. It is broad, and decides only where the footage says little.
_TYPICAL_SECONDS = 12.0
_TYPICAL_SHARE = 1 / 3  # of a video so short that this is less
_LOG_LENGTH_SPREAD = 1.0


@dataclass(frozen=True)
class Timeline:
    """A run of clips, with their `signals`."""

    edges: Floats  # (clips + 1,)
    odds: Floats  # (clips + 1,)
    relevance: Floats  # (clips,)
    smoothed: Floats  # (clips,)

    def part(self, first: int, stop: int) -> "Timeline":
        edges, clips = slice(first, stop + 1), slice(first, stop)
        return Timeline(
            self.edges[edges], self.odds[edges], self.relevance[clips], self.smoothed[clips]
        )


def background(relevance: Floats) -> float:
    """The relevance of footage that does not match, even if most of the video does."""
    return float(np.median(relevance[relevance <= (relevance.max() + relevance.min()) / 2]))


def typical_length(video_seconds: float) -> float:
    return min(_TYPICAL_SECONDS, _TYPICAL_SHARE * video_seconds)


def find_extent(timeline: Timeline, background: float, typical: float) -> tuple[int, int, float]:
    """Returns the clip range around the peak with the best expected IoU, and that IoU.

    The expectation is over likely pairs of boundaries, given that the moment holds the peak.
    With clear boundaries the result is the likeliest span; otherwise it is a compromise.
    """
    peak = int(timeline.smoothed.argmax())
    margin = max(timeline.relevance[peak] - background, 0.0) / 2
    above_halfway = timeline.relevance - (timeline.relevance[peak] - margin)
    seconds = np.interp(np.diff(timeline.edges), *_EFFECTIVE_SECONDS)
    evidence = (
        _ODDS_PER_TYPICAL_LENGTH * seconds / typical * above_halfway / max(margin, _FAINT_CONTRAST)
    )

    before, start_odds = _likely_ends(evidence[:peak][::-1], timeline.odds[: peak + 1][::-1])
    after, end_odds = _likely_ends(evidence[peak + 1 :], timeline.odds[peak + 1 :])
    pairs = np.stack(np.meshgrid(peak - before, peak + 1 + after, indexing="ij"), -1).reshape(-1, 2)
    spans = timeline.edges[pairs]

    log_length = np.log((spans[:, 1] - spans[:, 0]) / typical)
    # A clear peak suggests a short moment around it. A faint one may lie anywhere in a long one.
    prior = -0.5 * (log_length / _LOG_LENGTH_SPREAD) ** 2 - min(margin, 1.0) * log_length
    odds = np.add.outer(start_odds, end_odds).ravel() + prior
    weights = np.exp(odds - odds.max())
    expected_iou = pairwise_iou(spans, spans) @ weights / weights.sum()
    first, stop = pairs[expected_iou.argmax()].tolist()
    return first, stop, float(expected_iou.max())


def _likely_ends(evidence: Floats, edge_odds: Floats) -> tuple[Indices, Floats]:
    """Returns the likeliest clip counts to include on one side of the peak, with log-odds."""
    cumulative = np.append(0.0, np.cumsum(evidence))
    past_gap = np.flatnonzero(np.maximum.accumulate(cumulative) - cumulative > _MAX_GAP_ODDS)
    odds = (cumulative + edge_odds)[: past_gap[0] + 1 if len(past_gap) else None]
    likeliest = np.argsort(-odds, kind="stable")[:_ENDS_CONSIDERED]
    return likeliest, odds[likeliest]
