"""`vidspan.Moment`, the result of a search."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from vidspan.core.errors import VidspanError, excerpt, printable
from vidspan.core.progress import SILENT, Progress

if TYPE_CHECKING:  # importing vidspan imports no more than it must
    from vidspan.api.selection import Selection
    from vidspan.core.features import Curve, CurveOf
    from vidspan.library.storage import LibraryStorage


class Part(NamedTuple):
    """A moment's span in one of the files that it crosses."""

    video: str
    start: float
    end: float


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
    """From 0 to 1. With the default model, the probability of an IoU of 0.3 or more with a true
    moment."""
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
    peak: float | None = None
    """The time of its best frame. For speech, text on screen and sounds, its middle."""
    verified: bool = False
    """Whether a verifier has seen its best frame. If so, its answer is part of the score."""
    parts: tuple[Part, ...] = ()
    """If it crosses the files of one recording, its span in each. `video`, `start` and `end` are
    then the part that has its best frame."""
    accepted: bool = False
    """Whether it is a span that the `labels` accept."""

    # Not a field, so that it is neither compared nor listed. `Source.adopt` sets it.
    _source: ClassVar["Source | None"] = None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _repr_html_(self) -> str:
        return Moments([self])._repr_html_()


@dataclass(frozen=True, eq=False)
class Source:
    """The search that found some moments. An export of any of them uses its model and store."""

    curve_of: "CurveOf"
    storage: "LibraryStorage"

    def adopt(self, moment: Moment) -> Moment:
        object.__setattr__(moment, "_source", self)  # as a moment is frozen
        return moment


class Moments(list[Moment]):
    """The result of a search: a list of moments, with `notes` on what it did not cover."""

    def __init__(
        self, moments: Iterable[Moment], notes: Mapping[str | None, list[str]] | None = None
    ) -> None:
        """`notes` are by query."""
        super().__init__(moments)
        self._notes = dict(notes or {})

    @property
    def notes(self) -> list[str]:
        """Sentences on the videos that were left out or searched in part, and any warnings."""
        return list(dict.fromkeys(note for notes in self._notes.values() for note in notes))

    def __reduce__(self) -> tuple[Any, ...]:
        return Moments, (list(self), self._notes)

    def _repr_html_(self) -> str:
        from vidspan.exporting.sheets import as_html

        notes = "".join(f"<p>{html.escape(printable(note))}</p>" for note in self.notes)
        return notes + as_html(selection_of(self, SILENT).timed_cuts())


def notes_by_query(moments: Moments) -> Mapping[str | None, list[str]]:
    return moments._notes


def selection_of(moments: Iterable[Moment], progress: Progress) -> "Selection":
    from vidspan.api.selection import Selection, curves_for
    from vidspan.exporting.selection import Cut
    from vidspan.media.cutting import VideoSpan

    found = moments if isinstance(moments, Moments) else Moments(moments)
    if invalid := [moment for moment in found if not isinstance(moment, Moment)]:
        raise VidspanError(f"{excerpt(invalid[0])} is not a Moment. Give what `find` returns.")
    is_batch = len(found._notes) > 1
    cuts = [
        Cut(
            video=Path(moment.video),
            start=moment.start,
            end=moment.end,
            score=moment.score,
            query=moment.query,
            said=moment.said,
            is_of_a_batch=is_batch,
            written=moment.written,
            peak=moment.peak,
            verified=moment.verified,
            matched=tuple(moment.matched),
            region=moment.region and tuple(moment.region),
            recorded=moment.recorded,
            camera=moment.camera,
            copies=tuple(moment.copies),
            accepted=moment.accepted,
            parts=tuple(VideoSpan(Path(video), start, end) for video, start, end in moment.parts),
        )
        for moment in found
    ]
    sources = {Path(moment.video): moment._source for moment in reversed(found) if moment._source}
    by_default = curves_for(cuts, None, progress)  # for moments that the caller built

    def curve_of(video: Path) -> "Curve | None":
        return sources[video].curve_of(video) if video in sources else by_default(video)

    storage = next((source.storage for source in sources.values()), None)
    return Selection(cuts, curve_of, storage=storage, notes=found.notes)
