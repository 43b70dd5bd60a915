"""The answer that users get."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # importing vidspan imports no more than it must
    from vidspan.exporting.selection import CurveOf
    from vidspan.library.holdings import Holdings


@dataclass(frozen=True)
class Moment:
    """A stretch of a video that matches a query. A notebook shows it with its frames."""

    video: str
    """The file's path, as it was given or as it was found inside a given folder."""
    start: float
    """Seconds, as a player shows them."""
    end: float
    """Seconds, as a player shows them. The frame that starts at this time is not included."""
    score: float
    """The probability that this moment overlaps a true one, with an IoU of 0.5 or more."""
    matched: tuple[str, ...] = ("seen",)
    """What matched: any of "seen", and for speech "words" and "meaning"."""
    said: str | None = None
    """The line of speech that matched, if one did."""
    query: str | None = None
    """The sentence that it was found with."""

    def _repr_html_(self) -> str:
        return Moments([self])._repr_html_()


@dataclass(frozen=True)
class Origin:
    """The search that some moments came from."""

    holdings: "Holdings"
    curve_of: "CurveOf"


class Moments(list[Moment]):
    """To users it is a list. It remembers its search, for the sake of pictures and exports."""

    def __init__(self, moments: Iterable[Moment], origin: Origin | None = None) -> None:
        super().__init__(moments)
        self._origin = origin

    def __reduce__(self) -> tuple[Any, ...]:
        return Moments, (list(self),)

    def _repr_html_(self) -> str:
        from vidspan.api.exporting import cuts_of
        from vidspan.exporting.notebook import as_html

        return as_html(cuts_of(self))
