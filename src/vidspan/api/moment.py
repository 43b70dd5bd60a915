"""`vidspan.Moment`, the result of a search."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.progress import SILENT, Progress

if TYPE_CHECKING:  # importing vidspan imports no more than it must
    from vidspan.api.selection import Selection
    from vidspan.core.features import CurveOf
    from vidspan.library.storage import LibraryStorage


@dataclass(frozen=True)
class Moment:
    """A span of a video that matches a query. A notebook shows it with its frames."""

    video: str
    """The file's path, as it was given or as it was found inside a given folder."""
    start: float
    """Seconds, as a player shows them."""
    end: float
    """Seconds, as a player shows them. The frame that starts at this time is not included."""
    score: float
    """The probability that this moment overlaps a true one, with an IoU of 0.5 or more."""
    matched: tuple[str, ...] = ("seen",)
    """What matched: any of "seen"; for speech "words" and "meaning"; "written" or "written
    meaning"; and "heard"."""
    said: str | None = None
    """The line of speech that matched, if one did."""
    query: str | None = None
    """The sentence that it was found with."""
    region: tuple[float, float, float, float] | None = None
    """Where it happens, if known: left, top, right and bottom, in fractions of the frame."""
    written: str | None = None
    """The text on screen that matched, if any did."""
    recorded: datetime | None = None
    """The clock time of its start, if the file states one. It has a zone only if that is known."""
    camera: str | None = None
    """The make and model, if the file states them."""
    copies: tuple[str, ...] = ()
    """The other files that it stands for, as they are the same video, or it encoded again."""

    def _repr_html_(self) -> str:
        return Moments([self])._repr_html_()


class Moments(list[Moment]):
    """A list of moments that keeps its search, for saliency curves and exports."""

    def __init__(
        self,
        moments: Iterable[Moment],
        curve_of: "CurveOf | None" = None,
        storage: "LibraryStorage | None" = None,
        remarks: Iterable[str] = (),
        is_batch: bool = False,
    ) -> None:
        super().__init__(moments)
        self._curve_of, self._storage = curve_of, storage
        self._remarks, self._is_batch = list(remarks), is_batch

    def __reduce__(self) -> tuple[Any, ...]:
        return Moments, (list(self),)

    def _repr_html_(self) -> str:
        from vidspan.exporting.sheets import as_html

        return as_html(selection_of(self, SILENT).timed_cuts())


def remarks_on(moments: list[Moment]) -> list[str]:
    """What the command line says of the search, beyond its warnings."""
    return moments._remarks if isinstance(moments, Moments) else []


def selection_of(moments: Iterable[Moment], progress: Progress) -> "Selection":
    from vidspan.api.selection import Selection, curves_for
    from vidspan.exporting.selection import Cut

    found = moments if isinstance(moments, Moments) else Moments(moments)
    if invalid := [moment for moment in found if not isinstance(moment, Moment)]:
        raise VidspanError(f"{excerpt(invalid[0])} is not a Moment. Give what `find` returns.")
    is_batch = found._is_batch
    cuts = [
        Cut(Path(m.video), m.start, m.end, None, m.score, m.query, m.said, is_batch, m.written)
        for m in found
    ]
    return Selection(cuts, found._curve_of or curves_for(cuts, None, progress), found._storage)
