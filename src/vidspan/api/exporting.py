"""Moments to files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from vidspan.api.moment import Moment, Moments
from vidspan.core.errors import VidspanError, excerpt
from vidspan.core.features import Curve
from vidspan.core.progress import SILENT, Progress, on_standard_error
from vidspan.core.quality import Quality
from vidspan.exporting.selection import CurveOf, Cut
from vidspan.exporting.writing import Export
from vidspan.library.extractor import Extractor
from vidspan.library.holdings import Holdings
from vidspan.library.places import PathLike
from vidspan.library.store import default_home
from vidspan.models.loading import Model, for_raw_video


def export(
    moments: Moment | Iterable[Moment],
    out: PathLike,
    *,
    pad: float = 0.0,
    copy: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> list[Path]:
    """Writes moments to files, and gives their paths.

    Args:
        moments: As `find` gives them, or of your own making.
        out: A folder, for a clip of each. Or a file, whose suffix is its format: .mp4 for one reel
            of them all, .otio, .edl or .xml for a timeline, .vtt, .srt, .csv, .json or .png.
        pad: Seconds to add before and after each.
        copy: Cuts clips without encoding them again. They start at the key frame before.
        overwrite: Whether files that exist may be replaced.
        progress: Whether to show slow work on standard error.
    """
    wanted = Export(os.fspath(out), pad, copy, overwrite)
    own = (
        moments
        if isinstance(moments, Moments)
        else Moments([moments] if isinstance(moments, Moment) else moments)
    )
    cuts, shown = cuts_of(own), on_standard_error() if progress else SILENT
    return wanted.write(
        cuts, own._origin.curve_of if own._origin else curves_for(cuts, None, shown), shown
    )


def cuts_of(moments: Moments) -> list[Cut]:
    if odd := [own for own in moments if not isinstance(own, Moment)]:
        raise VidspanError(f"{excerpt(odd[0])} is not a Moment. Give what `find` returns.")
    cuts = [Cut(Path(m.video), m.start, m.end, None, m.score, m.query, m.said) for m in moments]
    return with_durations(cuts, moments._origin.holdings if moments._origin else None)


def with_durations(cuts: Sequence[Cut], holdings: Holdings | None = None) -> list[Cut]:
    """Of the videos that the library knows, which are then quicker to seek in."""
    duration_of = cache((holdings or Holdings(default_home())).duration_of)
    with suppress(VidspanError):  # an export does not depend on the library
        return [replace(cut, duration=duration_of(cut.video)) for cut in cuts]
    return list(cuts)


def curves_for(
    cuts: Sequence[Cut],
    model: Model,
    progress: Progress,
    encoder: Model = None,
    quality: Quality | None = None,
) -> CurveOf:
    """For moments whose search is not at hand. Each video is asked its first moment's query."""

    def curve_of(video: Path) -> Curve | None:
        if not (query := next(cut.query for cut in cuts if cut.video == video)):
            return None
        grounder, encoders = for_raw_video(model, encoder)
        extractor = Extractor(encoders, quality, progress)
        features = extractor.video(video)
        return Curve.of(
            features, grounder.ground(features, extractor.queries([query])[0], 1).saliency
        )

    return curve_of
