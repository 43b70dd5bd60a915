"""The report that `evaluate` returns."""

from dataclasses import dataclass, field
from typing import Any

from vidspan.datasets.example import Protocol
from vidspan.metrics.bootstrap import Interval


@dataclass(frozen=True)
class Figure:
    """One metric, as percentages rounded to two decimals. None where there is no data."""

    score: float | None
    interval: Interval | None
    blind: float | None


@dataclass(frozen=True)
class Report:
    protocol: Protocol
    queries: int
    videos: int
    figures: dict[str, Figure]
    details: dict[str, Any] = field(default_factory=dict)  # further sections of the JSON

    def to_json(self) -> dict[str, Any]:
        return {
            "brief": {name: figure.score for name, figure in self.figures.items()},
            **self.details,
            "interval": {name: figure.interval for name, figure in self.figures.items()},
            "blind": {name: figure.blind for name, figure in self.figures.items()},
            "protocol": self.protocol.value,
            "queries": self.queries,
            "videos": self.videos,
        }


def percent(fraction: float | None) -> float | None:
    return None if fraction is None else round(100 * fraction, 2)


def percent_interval(ends: Interval | None) -> Interval | None:
    return None if ends is None else (round(100 * ends[0], 2), round(100 * ends[1], 2))
