"""The moments to export, with their saliency curves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidspan.core.errors import VidspanError
from vidspan.core.features import Curve, CurveOf
from vidspan.core.progress import Progress
from vidspan.exporting.selection import Cut
from vidspan.library.extraction.extractor import Extractor
from vidspan.library.scratch import Scratch
from vidspan.library.storage import LibraryStorage
from vidspan.library.store.feature_store import default_home
from vidspan.models.loading import load_for_raw_video
from vidspan.streams.frames.stream import FrameStream

if TYPE_CHECKING:
    from vidspan.exporting.writing import Export


class Selection(NamedTuple):
    cuts: list[Cut]
    curve_of: CurveOf
    storage: LibraryStorage | None = None  # of the library that was searched
    notes: Sequence[str] = ()

    def timed_cuts(self) -> list[Cut]:
        """Adds the durations that the library knows, which make seeking quicker."""
        duration_of = cache((self.storage or LibraryStorage(default_home())).duration_of)
        with suppress(VidspanError):  # an export does not depend on the library
            return [replace(c, duration=duration_of(c.video, FrameStream.kind)) for c in self.cuts]
        return self.cuts

    def write(self, export: "Export", progress: Progress) -> list[Path]:
        export.check_count(len(self.cuts))
        export = replace(export, notes=self.notes)
        with Scratch(self.storage.store.home if self.storage else default_home()) as scratch:
            return export.write(self.timed_cuts(), self.curve_of, progress, scratch.note)


def curves_for(cuts: Sequence[Cut], model: str | None, progress: Progress) -> CurveOf:
    """Returns a function that recomputes a video's saliency for its first query."""

    def curve_of(video: Path) -> Curve | None:
        if not (query := next(cut.query for cut in cuts if cut.video == video)):
            return None
        grounder, encoders = load_for_raw_video(model, None)
        extractor = Extractor(encoders, progress=progress)
        return grounder.curve(extractor.video(video), extractor.queries([query])[0])

    return curve_of
