"""Applies `--min-length` and `--max-length`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vidspan.streams.candidate import Candidate

_SAME_MOMENT = 0.5  # the IoU at which a score still holds


def with_lengths(matches: Iterable[Candidate], lengths: tuple[float, float]) -> Iterator[Candidate]:
    """Trims or widens moments. Those that this changes much are given only if no others are."""
    distorted, has_any = [], False
    for moment in matches:
        if (fitted := _resized(moment, *lengths)) is None:
            continue
        shorter, longer = sorted((moment.end - moment.start, fitted.end - fitted.start))
        if shorter >= _SAME_MOMENT * longer:
            has_any = True
            yield fitted
        else:
            distorted.append(fitted)
    if not has_any:
        yield from distorted


def _resized(moment: Candidate, shortest: float, longest: float) -> Candidate | None:
    """Trims a moment round its best frame, or widens it evenly. None if its video is too short."""
    length, (low, high) = round(moment.end - moment.start, 6), moment.bounds
    if length > longest:
        centre = moment.start if moment.peak is None else moment.peak
        return _placed(moment, centre, longest, moment.start, moment.end)
    if length < shortest:
        centre = (moment.start + moment.end) / 2
        return _placed(moment, centre, shortest, low, high) if shortest <= high - low else None
    return moment


def _placed(moment: Candidate, centre: float, length: float, low: float, high: float) -> Candidate:
    start = round(max(min(centre - length / 2, high - length), low), 6)
    return replace(moment, start=start, end=min(round(start + length, 6), high))
